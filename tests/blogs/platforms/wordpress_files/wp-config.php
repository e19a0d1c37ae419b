<?php
const DB_NAME = 'blog', DB_USER = 'root', DB_PASSWORD = '', DB_CHARSET = 'utf8mb4', DB_COLLATE = '';
const DISABLE_WP_CRON = true, FS_METHOD = 'direct', WP_DEBUG = true, WP_DEBUG_DISPLAY = false;
const WP_DEBUG_LOG = __DIR__ . '/debug.log';
define('DB_HOST', 'localhost:' . getenv('DATABASE_SOCKET'));
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
