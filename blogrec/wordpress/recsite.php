<?php
/**
 * Plugin Name: Recsite related posts
 * Description: Shows related posts from your Recsite server under each post.
 * Version: 1.0
 * Requires at least: 5.7
 * License: MIT
 * Update URI: false
 */

defined('ABSPATH') || exit;

function recsite_add_related_posts($content)
{
    // The filter also runs for excerpts, feeds and the other posts that a page shows.
    if (!is_singular('post') || is_feed() || doing_filter('get_the_excerpt')
        || get_the_ID() !== get_queried_object_id() || post_password_required()) {
        return $content;
    }
    // The download writes settings.php, so this file is the same for every blog.
    $settings = require __DIR__ . '/settings.php';
    return $content . wp_get_script_tag(apply_filters('recsite_attributes', [
        'async' => true,
        'src' => $settings['script'],
        'data-blog' => $settings['blog'],
        'data-url' => get_permalink(),
    ]));
}

add_filter('the_content', 'recsite_add_related_posts', 20);
