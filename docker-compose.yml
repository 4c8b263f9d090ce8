# The daemon, an Oxigraph server and an S3 server. docs/docker.md says how to start them.
name: quadmill

x-quadmill: &quadmill
  build: .
  # Steps run in child processes, and one that is killed may leave orphans to be reaped.
  init: true
  environment:
    S3_ENDPOINT: http://s3:8333
    S3_ACCESS_KEY: quadmill
    S3_SECRET_KEY: ${S3_SECRET_KEY:?set it in .env}
    STORE_URL: http://oxigraph:7878
    QUADMILL_TOKEN: ${QUADMILL_TOKEN:?set it in .env}

services:
  daemon:
    <<: *quadmill
    command: [daemon, --host, 0.0.0.0, --port, "7879"]
    ports: ["127.0.0.1:7879:7879"]
    volumes:
      - ledger:/data
      - ./config/compose.yaml:/data/quadmill.yaml:ro
    depends_on:
      bucket: { condition: service_completed_successfully }
      oxigraph: { condition: service_started }
    restart: unless-stopped
    stop_grace_period: 30s

  # Its image has no shell and no HTTP client, so it has no health check. Commits wait until it answers.
  oxigraph:
    image: ghcr.io/oxigraph/oxigraph:0.5.13
    command: [serve, --location, /data, --bind, "0.0.0.0:7878"]
    ports: ["127.0.0.1:7878:7878"]
    volumes: ["oxigraph:/data"]
    restart: unless-stopped

  s3:
    image: chrislusf/seaweedfs:4.18
    command:
      - server
      - -dir=/data
      # Only the S3 port asks for a key, so only it is open to the other containers.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
      - -master.telemetry=false
      # The image's entry point would claim a gigabyte for each volume at once.
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
    environment:
      AWS_ACCESS_KEY_ID: quadmill
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in .env}
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  bucket:
    <<: *quadmill
    working_dir: /app
    entrypoint: [node, --input-type=module, --eval]
    command:
      - |
        import { Client } from "minio";
        const { S3_ENDPOINT, S3_ACCESS_KEY: accessKey, S3_SECRET_KEY: secretKey } = process.env;
        const { hostname: endPoint, port } = new URL(S3_ENDPOINT);
        const s3 = new Client({ endPoint, port: Number(port), useSSL: false, accessKey, secretKey, region: "us-east-1" });
        if (!(await s3.bucketExists("lake"))) await s3.makeBucket("lake");
    healthcheck: { disable: true }
    depends_on:
      s3: { condition: service_healthy }

volumes:
  ledger:
  oxigraph:
  s3:
