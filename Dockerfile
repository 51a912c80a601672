FROM python:3.11-slim AS build
RUN python -m venv /opt/blindcheck
WORKDIR /source
COPY requirements.txt .
RUN /opt/blindcheck/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/blindcheck/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home blindcheck && install -d -m 700 -o blindcheck /data
COPY --from=build /opt/blindcheck /opt/blindcheck
ENV PATH=/opt/blindcheck/bin:$PATH BLINDCHECK_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/blindcheck
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["blindcheck"]
CMD ["serve", "--host", "0.0.0.0"]
