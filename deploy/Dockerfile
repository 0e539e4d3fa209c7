# One image for the web server, the scheduler and scrapyd. Build it from the project's root:
#     docker build --file deploy/Dockerfile --tag orbweave .
FROM python:3.13-slim AS build
WORKDIR /source
COPY requirements.txt pyproject.toml README.md LICENSE ./
COPY engine engine
COPY orbweave orbweave
COPY pipelines pipelines
COPY crawler crawler
COPY spiders spiders
RUN python -m venv /opt/orbweave \
    && /opt/orbweave/bin/pip install --no-cache-dir --constraint requirements.txt ".[ocr,scrapyd]"

FROM python:3.13-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends chromium \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/orbweave orbweave
COPY --from=build /opt/orbweave /opt/orbweave
COPY deploy/scrapyd.conf /etc/scrapyd/scrapyd.conf
ENV PATH=/opt/orbweave/bin:$PATH ORBWEAVE_HOME=/var/lib/orbweave PYTHONUNBUFFERED=1
USER 10001
WORKDIR /var/lib/orbweave
VOLUME /var/lib/orbweave
EXPOSE 8080
CMD ["orbweave", "serve", "--host", "0.0.0.0"]
