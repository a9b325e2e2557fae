# Three Sluice processes on a JetStream cluster of three, and S3:
#
#   export SLUICE_TOKEN=$(openssl rand -hex 32)
#   docker compose -f docker-compose.cluster.yml up
#
# Each process answers every call. Their ports, 8470 to 8472, are published only on loopback.
name: sluice-cluster

x-sluice: &sluice
  build: .
  command: [serve]
  environment:
    AWS_ACCESS_KEY_ID: sluice
    AWS_SECRET_ACCESS_KEY: ${SEAWEEDFS_SECRET_KEY:-sluice-local-only}
    AWS_REGION: us-east-1
    # The password is part of a URL, so keep it to letters, digits and dashes.
    SLUICE_NATS: "nats://sluice:${NATS_PASSWORD:-sluice-local-only}@nats1:4222,\
      nats://sluice:${NATS_PASSWORD:-sluice-local-only}@nats2:4222,\
      nats://sluice:${NATS_PASSWORD:-sluice-local-only}@nats3:4222"
    SLUICE_STORE: s3://sluice/store
    SLUICE_S3_ENDPOINT: http://seaweedfs:8333
    SLUICE_TOKEN: ${SLUICE_TOKEN:?set it to the admin token that the processes will share}
  depends_on:
    nats1: {condition: service_healthy}
    nats2: {condition: service_healthy}
    nats3: {condition: service_healthy}
    seaweedfs: {condition: service_healthy}
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8470/readyz"]
    interval: 5s
    start_period: 1m
  stop_grace_period: 30s
  restart: unless-stopped

x-nats: &nats
  image: nats:2.15.4-alpine
  command: [nats-server, --config, /etc/nats/sluice.conf]
  configs:
    - {source: nats, target: /etc/nats/sluice.conf}
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
    interval: 2s
    start_period: 1m
  restart: unless-stopped

services:
  sluice1: {<<: *sluice, ports: ["127.0.0.1:8470:8470"], volumes: ["sluice1:/data"]}
  sluice2: {<<: *sluice, ports: ["127.0.0.1:8471:8470"], volumes: ["sluice2:/data"]}
  sluice3: {<<: *sluice, ports: ["127.0.0.1:8472:8470"], volumes: ["sluice3:/data"]}

  nats1: {<<: *nats, environment: {SERVER_NAME: nats1}, volumes: ["nats1:/data"]}
  nats2: {<<: *nats, environment: {SERVER_NAME: nats2}, volumes: ["nats2:/data"]}
  nats3: {<<: *nats, environment: {SERVER_NAME: nats3}, volumes: ["nats3:/data"]}

  # One node, which does not sync its writes. For data that matters, use a durable S3.
  seaweedfs:
    extends: {file: docker-compose.yml, service: seaweedfs}

configs:
  nats:
    content: |
      server_name: $$SERVER_NAME
      listen: 0.0.0.0:4222
      http: 127.0.0.1:8222
      max_payload: 4MB
      authorization {user: sluice, password: "${NATS_PASSWORD:-sluice-local-only}"}
      jetstream {
        store_dir: /data
        sync_interval: always
      }
      cluster {
        name: sluice
        listen: 0.0.0.0:6222
        authorization {user: route, password: "${NATS_PASSWORD:-sluice-local-only}"}
        routes: [
          "nats://route:${NATS_PASSWORD:-sluice-local-only}@nats1:6222"
          "nats://route:${NATS_PASSWORD:-sluice-local-only}@nats2:6222"
          "nats://route:${NATS_PASSWORD:-sluice-local-only}@nats3:6222"
        ]
      }

volumes:
  sluice1:
  sluice2:
  sluice3:
  nats1:
  nats2:
  nats3:
  seaweedfs:
