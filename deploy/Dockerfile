FROM python:3.15-slim

ENV PYTHONUNBUFFERED=1 RECSITE_DATA_DIR=/data NUMBA_CACHE_DIR=/data/kernels
WORKDIR /source
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --system --uid 900 --home-dir /data recsite \
    && install -d -o recsite -m 700 /data

USER 900
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["recsite"]
CMD ["serve", "--host", "0.0.0.0"]
