<?php
// A must-use plugin. It keeps WordPress off the network, and stands in for the usual plugins that
// close the API, take away the sitemap, or send every visitor to a holding page.
add_filter('pre_http_request', fn() => new WP_Error('offline', 'No outbound requests.'));
add_filter('pre_wp_mail', '__return_true');
add_filter('pre_option_show_avatars', '__return_zero');
foreach (['core', 'plugins', 'themes'] as $kind) {
    remove_action('admin_init', "_maybe_update_$kind");
}

add_filter('rest_authentication_errors', fn($error) =>
    get_option('api_closed') ? new WP_Error('closed', 'Sign in.', ['status' => 401]) : $error);
add_filter('wp_sitemaps_enabled', fn() => !get_option('no_sitemap'));
add_filter('robots_txt', fn($rules) => $rules . get_option('robots_rule') . "\n", -1);
add_action('template_redirect', function () {
    $is_lost = is_404() && !is_feed() && get_option('missing_leads_home');
    if ($is_lost || (is_singular() && get_option('posts_lead_home'))) {
        wp_redirect(home_url('/'));
        exit;
    }
}, 11);
add_action('wp_footer', fn() => print get_option('pasted_in_footer'));
