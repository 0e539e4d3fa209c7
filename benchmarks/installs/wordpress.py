"""A WordPress blog on MariaDB, with archives, tags and paged, threaded comments."""

import getpass
import json
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from benchmarks.installs.articles import Article
from benchmarks.installs.processes import php_server, run, start_web_server
from benchmarks.servers import Server, free_port

_CONFIG = """<?php
define('DB_HOST', 'localhost:%(socket)s');
define('DB_NAME', 'test');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', '%(url)s');
define('WP_SITEURL', '%(url)s');
define('WP_DEFAULT_THEME', 'twentytwentyone');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
"""
_ROUTER = """<?php
if (is_file(__DIR__ . parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH))) return false;
require __DIR__ . '/index.php';
"""
_FILL = """<?php
define('WP_INSTALLING', true);
function wp_new_blog_notification() {}  // sends no mail
require 'wp-load.php';
require 'wp-admin/includes/upgrade.php';
wp_install('Field Notes', 'editor', 'editor@example.org', true);
$wp_rewrite->set_permalink_structure('/%year%/%monthnum%/%postname%/');
$options = ['posts_per_page' => 5, 'page_comments' => 1, 'comments_per_page' => 2, 'show_avatars' => 0];
foreach ($options as $name => $value) update_option($name, $value);
delete_option('rewrite_rules');
wp_set_current_user(1);
foreach (json_decode(file_get_contents('php://stdin')) as $article) {
    $post = wp_insert_post(wp_slash([
        'post_title' => $article->title, 'post_content' => $article->html, 'post_date' => $article->date,
        'post_category' => [wp_create_category($article->category)], 'tags_input' => $article->tags,
        'post_status' => 'publish',
    ]));
    foreach ($article->comments as $number => [$author, $text]) {
        $last = wp_insert_comment(wp_slash([
            'comment_post_ID' => $post, 'comment_author' => $author, 'comment_content' => esc_html($text),
            'comment_parent' => $number == 1 ? $last : 0,
        ]));
    }
}
"""


def serve(folder: Path, articles: list[Article], servers: ExitStack) -> str:
    url, root = f"http://127.0.0.1:{free_port()}", folder / "www"
    socket = _start_database(folder / "mariadb", servers)
    run("cp", "-rL", "/usr/share/wordpress", root, folder=folder)
    (root / "wp-config.php").write_text(_CONFIG % {"socket": socket, "url": url})
    (root / "router.php").write_text(_ROUTER)
    (folder / "fill.php").write_text(_FILL)
    posts = [asdict(article) | {"html": article.html()} for article in articles]
    run("php", folder / "fill.php", folder=root, given=json.dumps(posts))
    start_web_server(folder, [*php_server(url, root), root / "router.php"], {}, url, servers)
    return f"{url}/"


def _start_database(folder: Path, servers: ExitStack) -> Path:
    """Returns its socket. It takes no connections over the network."""
    folder.mkdir(mode=0o700)
    options, socket = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"], folder / "socket"
    run("mariadb-install-db", *options, "--auth-root-authentication-method=normal", folder=folder)
    server = Server(folder, ["/usr/sbin/mariadbd", *options, "--skip-networking", f"--socket={socket}"], {})
    servers.callback(server.stop)
    server.wait_until(socket.exists)
    return socket
