# Orbweave with PostgreSQL, Elasticsearch and one scrapyd node. It has no default passwords: see docs/operating.md.
# Only the search page is published, and only on loopback.
name: orbweave

x-orbweave: &orbweave
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 75s
  volumes:
    - home:/var/lib/orbweave
  depends_on:
    postgres:
      condition: service_healthy
    elasticsearch:
      condition: service_healthy

x-settings: &settings
  ORBWEAVE_DATABASE_URL: postgresql://orbweave:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/orbweave
  ORBWEAVE_ELASTICSEARCH_URL: http://elasticsearch:9200
  ORBWEAVE_ELASTICSEARCH_USER: elastic
  ORBWEAVE_ELASTICSEARCH_PASSWORD: ${ELASTIC_PASSWORD:?set it in deploy/.env}
  ORBWEAVE_SCRAPYD_URL: http://orbweave:${SCRAPYD_PASSWORD:?set it in deploy/.env}@scrapyd:6800
  ORBWEAVE_LOG_FORMAT: json

services:
  web:
    <<: *orbweave
    environment:
      <<: *settings
      ORBWEAVE_ALLOWED_HOSTS: ${ORBWEAVE_ALLOWED_HOSTS:-localhost,127.0.0.1}
    ports:
      - 127.0.0.1:8080:8080
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8080/healthz')"]

  scheduler:
    <<: *orbweave
    command: [orbweave, schedule]
    environment: *settings

  scrapyd:
    <<: *orbweave
    command: [scrapyd, --pidfile=]
    shm_size: 1gb
    security_opt:
      # Docker's own profile forbids the user namespaces that Chromium's sandbox needs.
      - seccomp=./seccomp.json
    environment:
      <<: *settings
      SCRAPYD_BIND_ADDRESS: 0.0.0.0
      SCRAPYD_USERNAME: orbweave
      SCRAPYD_PASSWORD: ${SCRAPYD_PASSWORD:?set it in deploy/.env}

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: orbweave
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, orbweave]
      interval: 5s
      retries: 24

  elasticsearch:
    image: elasticsearch:9.1.3
    restart: unless-stopped
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false"
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?set it in deploy/.env}
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    volumes:
      - elasticsearch:/usr/share/elasticsearch/data
    healthcheck:
      test: [CMD-SHELL, 'curl --fail --silent --user "elastic:$$ELASTIC_PASSWORD" http://127.0.0.1:9200/_cluster/health']
      interval: 5s
      retries: 60

volumes:
  home:
  postgres:
  elasticsearch:
