import re

import pytest

from blogrec.importing.formats.markdown import to_html
from blogrec.importing.formats.markup import read_body


def words(text):
    return " ".join(re.findall(r"\w+", text))


@pytest.mark.parametrize(
    ("markdown", "prose", "code"),
    [
        ("# A *b* [c](/d_(e)) ![f](g.png) [h][i] <https://j.example>\n\n[i]: /k", "A b c h", ""),
        ("a\n```html\n<script>{{ b }}\n```\nc `<d>` e", "a c d e", "script b"),
        ("a\n\n    <script src=b>\n\n    c\n\nd", "a d", "script src b c"),
        ("- a\n\n    b <i>c</i>\n\n<div>\n\n    <p>d</p>", "a b c d", ""),
        ("If x<y then <em class='a'>z</em>. <!-- b --> c", "If x y then z c", ""),
        ('{{% note a %}}b{{% /note %}} [c]({{< ref "d.md" >}}) {{< e\n f="g" >}}', "b c", ""),
        ("{{< highlight go >}}a{{< /highlight >}} b", "b", "a"),
        ("{% highlight c %}a{% endhighlight %} {{ site.b }} c\n{: .d}", "c", "a"),
        ("{% comment %}a {{ b }}{% endcomment %} c {% include d.html %}", "c", ""),
        ("import A from './a'\nimport {\n B\n} from 'b';\n\n<A c={1}>d</A> {/* e */}", "d", ""),
        (
            "import duty is 'high'\nexport default rates rose",
            "import duty is high export default rates rose",
            "",
        ),
    ],
)
def test_prose_and_code_are_read_and_markup_is_not(markdown, prose, code):
    body = read_body(to_html(markdown))
    assert (words(body.text), words(body.code)) == (prose, code)
