# Kafka, the engine and a sample feed, for trying Accrete on one machine. See docs/docker.md.

x-accrete: &accrete
  build:
    context: .
    dockerfile: tools/Dockerfile

services:
  kafka:
    # Not 4.3 or 4.4, which can lose the end of a transaction in a restart; see docs/reliability.md.
    image: apache/kafka:${KAFKA_RELEASE:-4.2.2}
    ports:
      - 127.0.0.1:9092:9092
    # Giving any setting makes the image drop all of its defaults, so this is the whole list.
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: /opt/kafka/bin/kafka-broker-api-versions.sh --bootstrap-server kafka:19092
      interval: 10s
      timeout: 20s
      retries: 12

  feed:
    <<: *accrete
    command: replay tools/sample/town.jsonl --brokers kafka:19092 --input-topic events
    depends_on:
      kafka:
        condition: service_healthy

  engine: &engine
    <<: *accrete
    command: run --brokers kafka:19092 --input-topic events --output-topic changes --store /var/lib/accrete/store
    restart: unless-stopped
    volumes:
      - store:/var/lib/accrete
    depends_on:
      # The feed creates the input topic.
      feed:
        condition: service_completed_successfully

  watch:
    <<: *accrete
    command: watch --brokers kafka:19092 --output-topic changes
    profiles:
      - watch

  # The same command on a disk of its own. Whichever of the two starts later follows the other.
  standby:
    <<: *engine
    volumes:
      - standby:/var/lib/accrete
    profiles:
      - standby

  graphs-feed:
    <<: *accrete
    entrypoint: sh -ec
    command:
      - >-
        for town in ash birch cedar elm hazel maple oak pine; do
        accrete replay tools/sample/town.jsonl --brokers kafka:19092 --input-topic graph-events
        --partitions 12 --graph $$town;
        done
    depends_on:
      kafka:
        condition: service_healthy
    profiles:
      - graphs

  graphs:
    <<: *accrete
    command: >-
      run --graph-per-key --brokers kafka:19092 --input-topic graph-events --output-topic graph-changes
      --store /var/lib/accrete/store
    restart: unless-stopped
    deploy:
      replicas: 3
    # A volume with no name is made for each instance. A named one would be shared.
    volumes:
      - /var/lib/accrete
    depends_on:
      graphs-feed:
        condition: service_completed_successfully
    profiles:
      - graphs

volumes:
  kafka:
  standby:
  store:
