<?php
// Calls a function with the arguments on standard input, and prints its result. Both are JSON.
if ($argv[1] === 'install') {
    define('WP_INSTALLING', true);
    define('WP_SITEURL', getenv('HOME_URL'));
}
$_SERVER['HTTP_HOST'] = $_SERVER['SERVER_NAME'] = '127.0.0.1';
require __DIR__ . '/wp-load.php';
require_once ABSPATH . 'wp-admin/includes/admin.php';

function install($password, $zone)
{
    require_once ABSPATH . 'wp-admin/includes/upgrade.php';
    wp_install('Notes & queries', 'admin', 'admin@example.com', true, '', $password);
    update_option('timezone_string', $zone);
    update_option('permalink_structure', '/%postname%/');
    delete_option('rewrite_rules');
}

function set_options($options)
{
    foreach ($options as $name => $value) {
        update_option($name, $value);
    }
    delete_option('rewrite_rules');
}

function add_posts($posts)
{
    foreach ($posts as $fields) {
        $id = wp_insert_post(wp_slash($fields + ['post_author' => 1]), true);
        wp_set_post_tags($id, $fields['tags']);
        if ($fields['picture']) {
            $upload = wp_upload_bits("$id.png", null, base64_decode($fields['picture']));
            $picture = ['post_mime_type' => 'image/png', 'guid' => $upload['url']];
            $picture = wp_insert_attachment($picture, $upload['file'], $id);
            wp_update_attachment_metadata($picture, wp_generate_attachment_metadata($picture, $upload['file']));
            set_post_thumbnail($id, $picture);
        }
    }
}

function by_slug($slug)
{
    return get_page_by_path($slug, OBJECT, ['post'])->ID;
}

function change_post($slug, $fields)
{
    wp_update_post(['ID' => by_slug($slug)] + $fields);
}

function remove_post($slug)
{
    wp_delete_post(by_slug($slug), true);
}

function public_posts()
{
    $plain = fn($html) => html_entity_decode(strip_tags($html), ENT_QUOTES);
    return array_map(fn($post) => [
        get_permalink($post),
        $plain(get_the_title($post)),
        get_the_date('Y-m-d', $post),
        wp_get_object_terms($post->ID, ['post_tag', 'category'], ['fields' => 'names']),
        get_the_post_thumbnail_url($post, 'full'),
        $plain(do_blocks($post->post_content)),
    ], get_posts(['numberposts' => -1, 'has_password' => false]));
}

function export()
{
    require_once ABSPATH . 'wp-admin/includes/export.php';
    ob_start();
    export_wp();
    return ob_get_clean();
}

echo json_encode($argv[1](...json_decode(stream_get_contents(STDIN), true)));
