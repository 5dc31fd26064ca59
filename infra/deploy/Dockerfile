# From the checkout's root: docker build --file infra/deploy/Dockerfile --tag railcast .
FROM python:3.13-slim AS build
RUN python -m venv /opt/railcast
COPY . /source
RUN /opt/railcast/bin/pip install --no-cache-dir --constraint /source/requirements.lock "/source[studies]"

FROM python:3.13-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home railcast \
    && install --directory --owner railcast --mode 700 /data /files
COPY --from=build /opt/railcast /opt/railcast
ENV PATH=/opt/railcast/bin:$PATH RAILCAST_DATA=/data RAILCAST_HOST=0.0.0.0 NUMBA_CACHE_DIR=/data/cache/numba
USER 10001
WORKDIR /data
EXPOSE 8740
ENTRYPOINT ["railcast"]
CMD ["up"]
