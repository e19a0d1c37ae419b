#!/usr/bin/env bash
# Installs or upgrades Recsite behind Caddy on one Debian 13+ or Ubuntu 24.04+ server. Run as root.
set -euo pipefail

if [[ $# -ne 1 || ! $1 =~ ^[A-Za-z0-9.-]+$ ]]; then
  echo "Usage: $0 HOST_NAME, such as recs.example.com" >&2
  exit 2
fi
checkout=$(cd "$(dirname "$0")/.." && pwd)

python=${PYTHON:-python3.15}
# The site does not run as root, so a Python in root's home will not do.
if ! runuser -u nobody -- "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 15))'; then
  echo "Recsite needs Python 3.15 with venv, where every user may run it. Set PYTHON to its path." >&2
  exit 1
fi

apt-get update -qq
apt-get install -y -qq caddy

id recsite >/dev/null 2>&1 || useradd --system --home-dir /var/lib/recsite --shell /usr/sbin/nologin recsite
install -d -o recsite -g recsite -m 700 /var/lib/recsite
[[ $(/opt/recsite/bin/python -V 2>&1) == $("$python" -V) ]] || "$python" -m venv --clear /opt/recsite
/opt/recsite/bin/pip install --quiet -r "$checkout/requirements.txt"
/opt/recsite/bin/pip install --quiet --no-deps --force-reinstall "$checkout"

if [[ ! -e /etc/recsite.env ]]; then
  install -g recsite -m 640 /dev/stdin /etc/recsite.env <<SETTINGS
RECSITE_PUBLIC_URL=https://$1
RECSITE_TRUSTED_PROXIES=127.0.0.1
RECSITE_DATA_DIR=/var/lib/recsite
NUMBA_CACHE_DIR=/var/lib/recsite/kernels
SETTINGS
fi

# Commands run as the site's user, with its settings.
install -m 755 /dev/stdin /usr/local/bin/recsite <<'WRAPPER'
#!/usr/bin/env bash
# Quotes around a value come off, as they do for systemd.
mapfile -t settings < <(grep -E '^[A-Z0-9_]+=' /etc/recsite.env | sed -E "s/^(\w+=)([\"'])(.*)\2\$/\1\3/")
exec runuser -u recsite -- env "${settings[@]}" /opt/recsite/bin/recsite "$@"
WRAPPER

# Other sites in Caddy's own file are left as they are.
sed "s|{\$RECSITE_PUBLIC_URL}|https://$1|" "$checkout/deploy/Caddyfile" >/etc/caddy/recsite.caddy
# Caddy 2.6, which Debian and Ubuntu ship, spells one option differently.
if ! caddy adapt --adapter caddyfile --config /etc/caddy/recsite.caddy >/dev/null 2>&1; then
  sed -i 's/request_buffers/buffer_requests\n\t\tmax_buffer_size/' /etc/caddy/recsite.caddy
fi
grep -qx 'import recsite.caddy' /etc/caddy/Caddyfile || echo 'import recsite.caddy' >>/etc/caddy/Caddyfile

install -m 644 "$checkout/deploy/recsite.service" /etc/systemd/system/
systemctl daemon-reload
systemctl enable recsite caddy
systemctl restart recsite
systemctl reload-or-restart caddy
echo "Recsite is starting at https://$1/admin/. The first start puts admin's password in /var/lib/recsite/admin-password."
