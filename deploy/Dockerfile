# From the project's root: docker build -f deploy/Dockerfile -t signoff .
FROM python:3.13-slim
COPY pyproject.toml constraints.txt README.md LICENSE /build/
COPY src /build/src
RUN pip install --no-cache-dir --constraint /build/constraints.txt '/build[postgres]' && rm -r /build \
    && useradd --system signoff && install -d -o signoff -m 700 /keys
USER signoff
# Mount or copy the module that declares your tools here.
WORKDIR /app
ENV SIGNOFF_KEY_FILE=/keys/signoff.key
EXPOSE 8470
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8470/healthz')"]
ENTRYPOINT ["signoff"]
CMD ["serve", "--host", "0.0.0.0"]
