# The accrete program and the sample stream. Build from the top folder: docker build -f tools/Dockerfile .
# Debian 12's librdkafka is too old for SCRAM on Kafka 4.
FROM debian:13-slim AS base
WORKDIR /opt/accrete
COPY tools/common.sh tools/install tools/

FROM base AS build
RUN tools/install build
COPY . .
RUN cmake -S . -B build -G Ninja -DACCRETE_TESTS=OFF && cmake --build build --target accrete

FROM base
# A new volume takes its owner from the folder that it is mounted on.
RUN tools/install runtime && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --home-dir /var/lib/accrete accrete
COPY --from=build /opt/accrete/build/accrete /usr/local/bin/
COPY tools/sample/town.jsonl tools/sample/
USER accrete
ENTRYPOINT ["accrete"]
