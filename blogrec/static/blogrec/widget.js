/* Recsite's related posts. No cookies, and nothing shown if anything fails. */
(() => {
  const script = document.currentScript;
  if (!script) return;
  if (window.recsite) return window.recsite.add(script);

  // :where() has no specificity, so any rule of the page's own wins.
  const STYLES = `
.recsite{margin:2em 0;clear:both}
.recsite ul.recsite-posts{margin:0;padding:0;list-style:none;display:grid;gap:.6em}
.recsite .recsite-posts li{margin:0;padding:0;list-style:none;min-width:0;overflow-wrap:anywhere}
.recsite .recsite-posts li::before{content:none}
:where(.recsite) h2{font-size:1.2em;margin:0 0 .7em}
:where(.recsite) time{display:block;font-size:.8em;opacity:.8}
.recsite-cards ul.recsite-posts{gap:1em;grid-template-columns:repeat(auto-fill,minmax(min(8.5em,150px),1fr))}
.recsite-cards .recsite-posts a{display:block;box-sizing:border-box;height:100%;padding:.7em;
overflow:hidden;color:inherit;line-height:1.3;text-decoration:none;box-shadow:none;
border:1px solid #8886;border-radius:.5em}
.recsite-cards a:is(:hover,:focus-visible) span{text-decoration:underline}
.recsite-cards .recsite-posts time{margin-top:.4em}
.recsite-cards .recsite-posts img{display:block;width:calc(100% + 1.4em);max-width:none;height:auto;
margin:-.7em -.7em .7em;padding:0;border:0;aspect-ratio:16/10;object-fit:cover}
.recsite-cards .recsite-posts:has(img) a:not(:has(img))::before{content:"";
content:attr(data-initial)/"";display:grid;place-items:center;margin:-.28em -.28em .28em;
aspect-ratio:16/10;font-size:2.5em;line-height:1;background:#8884;opacity:.55}`;

  const scripts = [];
  const shown = new WeakMap(); // Each place, and the request that it shows.
  const places = new WeakMap(); // Each script tag, and the place made beside it.
  const answers = new Map();
  let sheet;

  const make = (parent, tag, properties) =>
    parent.appendChild(Object.assign(document.createElement(tag), properties));
  const isWeb = (url) => /^https?:\/\//i.test(url);

  // A content security policy blocks inline styles, but not a sheet built by a script it allows.
  function addStyles() {
    if (sheet) return;
    if (document.adoptedStyleSheets) {
      sheet = new CSSStyleSheet();
      sheet.replaceSync(STYLES);
      document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
    } else {
      sheet = make(document.head, "style", { textContent: STYLES, nonce: script.nonce });
    }
  }

  function draw(place, posts, options) {
    const layout = options.layout === "list" ? "list" : "cards";
    const heading = options.heading ?? "Related posts";
    const block = document.createElement("nav");
    block.className = `recsite recsite-${layout}`;
    block.setAttribute("aria-label", heading || "Related posts");
    if (heading) make(block, "h2", { textContent: heading });
    const list = make(block, "ul", { className: "recsite-posts" });
    list.setAttribute("role", "list"); // Safari forgets that a list without bullets is one.
    for (const post of posts) {
      if (!isWeb(post.url)) continue;
      const item = make(list, "li");
      const link = make(item, "a", { href: post.url });
      if (layout === "cards" && options.images !== "none" && isWeb(post.image)) {
        const image = make(link, "img", { alt: "", loading: "lazy", referrerPolicy: "no-referrer" });
        image.onerror = () => image.remove();
        image.src = post.image;
      }
      // Beside cards with pictures, one without shows the first letter of its title instead.
      link.dataset.initial = /[\p{L}\p{N}]\p{M}*/u.exec(post.title || "")?.[0] ?? "";
      make(link, "span", { textContent: post.title || post.url });
      if (post.date) {
        // The date is in the blog's time zone, so this is the day that the blog shows.
        const day = post.date.slice(0, 10);
        make(layout === "cards" ? link : item, "time", { dateTime: day, textContent: spell(day) });
      }
    }
    if (!list.firstChild) return;
    addStyles();
    place.replaceChildren(block);
  }

  function spell(day) {
    try {
      const language = document.documentElement.lang || undefined;
      return new Date(day).toLocaleDateString(language, { dateStyle: "medium", timeZone: "UTC" });
    } catch {
      return day;
    }
  }

  // A canonical link to another host may credit the site where the post first appeared, so the
  // page's own address is tried after it.
  function postAddresses(options) {
    const canonical = document.querySelector("link[rel~=canonical][href]")?.href;
    const link = Object.assign(document.createElement("a"), {
      href: options.url || canonical || location.href,
    });
    if (options.url) return [link.href];
    link.hash ||= location.hash;
    return link.host === location.host ? [link.href] : [link.href, location.href];
  }

  function ask(address) {
    const settings = { credentials: "omit", referrerPolicy: "no-referrer" };
    if (!answers.has(address)) {
      answers.set(address, fetch(address, settings).then((answer) => answer.json()));
    }
    return answers.get(address);
  }

  async function fill(place, tag) {
    const options = { ...tag.dataset, ...place.dataset };
    const route = new URL(`api/v1/blogs/${encodeURIComponent(options.blog)}/related`, tag.src);
    const [first, second] = postAddresses(options).map(
      (url) => `${route}?${new URLSearchParams({ url, limit: options.limit || 5 })}`,
    );
    if (!options.blog || shown.get(place) === first) return;
    shown.set(place, first);
    place.replaceChildren();
    const posts = (await ask(first)).results ?? (await ask(second ?? first)).results;
    if (shown.get(place) === first) draw(place, posts, options);
  }

  // Outside .gh-content, a Ghost theme's article is as wide as the window.
  const article = () =>
    document.querySelector(".gh-content") || document.querySelector("article, main") || document.body;

  function placeBeside(tag) {
    if (!places.get(tag)?.isConnected) {
      places.set(tag, document.createElement("div"));
      if (document.body.contains(tag)) tag.after(places.get(tag));
      else article().append(places.get(tag));
    }
    return places.get(tag);
  }

  // The same tag twice, or the plugin's beside a pasted one, is a slip. Tags for different posts
  // are not. The reader's own fragment, such as #comments, does not make another post.
  function postOf(tag) {
    const address = postAddresses(tag.dataset).pop();
    return `${tag.dataset.blog} ${tag.dataset.url ? address : address.split("#")[0]}`;
  }

  function render() {
    const show = (place, tag) => fill(place, tag).catch(() => {});
    const marked = document.querySelectorAll("[data-recsite]");
    if (marked.length) return marked.forEach((place) => show(place, scripts[0]));
    // Tags load in any order. The first on the page is the one that shows.
    const seen = new Set();
    for (const tag of [...document.scripts].filter((each) => scripts.includes(each))) {
      if (seen.has(postOf(tag))) places.get(tag)?.remove();
      else show(placeBeside(tag), tag);
      seen.add(postOf(tag));
    }
  }

  function add(tag) {
    scripts.push(tag);
    if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", render);
    else render();
  }

  // A single-page site calls recsite.render() after it has changed the page.
  window.recsite = { add, render };
  add(script);
})();
