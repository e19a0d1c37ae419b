<?php
// For PHP's own web server, the rewrite rule that WordPress asks Apache for.
file_put_contents(__DIR__ . '/requests.log', "$_SERVER[REQUEST_URI]\n", FILE_APPEND);
$path = rawurldecode(parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH));
if (file_exists(__DIR__ . $path)) {
    return false;
}
$_SERVER = ['SCRIPT_NAME' => '/index.php', 'PHP_SELF' => '/index.php', 'PATH_INFO' => ''] + $_SERVER;
require __DIR__ . '/index.php';
