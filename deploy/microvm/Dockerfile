# The image that a microVM boots. Build it from the package's root, as docs/reference/microvms.md shows.
FROM node:24-bookworm-slim AS packed

WORKDIR /source
COPY . .
# The catalog's hidden tests stay out: a job downloads its own task.
RUN npm pack --pack-destination /tmp \
 && tar --extract --file /tmp/assay-*.tgz --directory /opt --exclude package/fixtures --exclude package/examples \
      --exclude package/environments/packs --exclude package/environments/families

FROM node:24-bookworm-slim

# The first line starts sandboxes, whose first process is Perl. The others are what a task with no image finds.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
      bubblewrap perl-base podman runc sudo \
      ca-certificates curl g++ git git-lfs make openssh-client procps python3 python3-pip python3-pytest python3-venv \
 && rm -rf /var/lib/apt/lists/*
# The runner lends it to an agent's set-up, whose image may have no pip.
RUN python3 -m pip install --break-system-packages --no-cache-dir uv

# A microVM has no systemd. As in Vercel's own images, sudo keeps the environment and looks up no host name.
RUN printf '[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\n' > /etc/containers/containers.conf \
 && printf 'Defaults !env_reset, !fqdn, always_set_home\n' > /etc/sudoers.d/assay \
 && chmod 0440 /etc/sudoers.d/assay \
 && visudo --check

COPY --from=packed /opt/package /opt/assay
# The one dependency that a runner needs: it reads a registry of benchmarks through its proxy.
COPY --from=packed /source/node_modules/undici /opt/assay/node_modules/undici
RUN chmod -R a+rX /opt/assay \
 && ln -s /opt/assay/bin/assay.cjs /usr/local/bin/assay \
 && assay --version
