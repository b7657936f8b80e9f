# The demo server, and the script that writes Envoy's configuration.
ARG PYTHON_IMAGE
FROM ${PYTHON_IMAGE}
WORKDIR /mcp-shield/envoy
COPY demo/requirements.txt demo/
RUN python -m pip install --no-cache-dir --disable-pip-version-check -r demo/requirements.txt
COPY . .
# A checkout made under a strict umask would be closed to the server's user.
RUN chmod -R a+rX .
