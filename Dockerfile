FROM golang:1.27-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /out/sluice ./cmd/sluice

FROM alpine:3.22
# A new volume takes its owner from the folder that it covers.
RUN adduser -D -H -u 10001 sluice && install -d -o sluice -g sluice -m 700 /data
COPY --from=build /out/sluice /usr/local/bin/sluice
USER 10001:10001
ENV SLUICE_DATA=/data SLUICE_LISTEN=0.0.0.0:8470
VOLUME /data
EXPOSE 8470
ENTRYPOINT ["sluice"]
CMD ["serve"]
