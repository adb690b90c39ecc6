FROM python:3.11-slim AS build
RUN python -m venv /opt/roclab
COPY . /source
RUN /opt/roclab/bin/pip install --no-cache-dir --constraint /source/requirements.lock /source

FROM python:3.11-slim
COPY --from=build /opt/roclab /opt/roclab
RUN useradd --create-home --uid 10001 roclab && install -d -o roclab -m 700 /data
USER 10001
ENV PATH=/opt/roclab/bin:$PATH \
    ROCLAB_HOST=0.0.0.0 \
    ROCLAB_DATA_DIR=/data
# Compiled kernels are cached in the home folder, so containers start without compiling.
RUN python -c "from roclab.stats.warm_up import warm_up; warm_up()"
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["roclab"]
CMD ["serve"]
