# From the repository's root: docker build -f deploy/Dockerfile -t weir:0.1.0 .
FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN node scripts/build.js

# Keeps the locked versions, and the optional peers: the clients for Kubernetes and S3.
RUN npm pkg delete devDependencies peerDependenciesMeta scripts
RUN npm prune --ignore-scripts --no-audit --no-fund
RUN mkdir package && mv package.json node_modules dist package/

FROM node:22-bookworm-slim
COPY --from=build /source/package /opt/weir
RUN ln -s /opt/weir/dist/cli.js /usr/local/bin/weir && install -d -o node -g node /data
USER 1000:1000
WORKDIR /data
EXPOSE 8081
ENTRYPOINT ["weir"]
