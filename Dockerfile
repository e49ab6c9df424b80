# docs/deployment.md has the first run. tests/deploy/image.py follows these steps
# without a container engine, and refuses an instruction that it does not know.

FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/install-packages scripts/packages.txt scripts/
RUN scripts/install-packages build image
COPY . .
RUN cmake --preset release -DREPLAN_BUILD_TESTS=OFF -DREPLAN_BUILD_BENCH=OFF \
 && ninja -C build -j "$(nproc)" replan-server replan \
 && cmake --install build --component programs --prefix /image/usr --strip \
 && deploy/image/assemble /image \
 && mkdir /volume

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /volume /var/lib/replan
# It listens beyond loopback, so it starts only with credentials or --behind-proxy.
ENV PATH=/usr/bin \
    REPLAN_LISTEN=0.0.0.0:50051 \
    REPLAN_HTTP=0.0.0.0:9464 \
    REPLAN_STORE=sqlite:/var/lib/replan/replan.db \
    SQLITE_TMPDIR=/var/lib/replan
USER 65532:65532
VOLUME /var/lib/replan
EXPOSE 50051 9464
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD wget -q -Y off -O /dev/null "http://127.0.0.1:${REPLAN_HTTP##*:}/readyz"
ENTRYPOINT ["replan-server"]
