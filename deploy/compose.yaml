# export WEIR_TOKEN=$(openssl rand -hex 32)
# docker compose -f deploy/compose.yaml up --build --scale taskmanager=2
name: weir

x-weir: &weir
  build: { context: .., dockerfile: deploy/Dockerfile }
  environment:
    WEIR_TOKEN: ${WEIR_TOKEN:?set it to at least 16 random characters}
  volumes: ["data:/data"]
  restart: unless-stopped

services:
  jobmanager:
    <<: *weir
    command:
      - jobmanager
      - --define=rest.bind-address=0.0.0.0
      - --define=execution.checkpointing.dir=/data/checkpoints
      - --define=high-availability.storageDir=/data/jobs
    ports: ["127.0.0.1:8081:8081"]

  taskmanager:
    <<: *weir
    command: [taskmanager, "--jobmanager=http://jobmanager:8081", --define=taskmanager.bind-host=0.0.0.0]

volumes:
  data:
