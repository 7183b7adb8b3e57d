FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/unelide ./cmd/unelide && mkdir /out/data /out/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/unelide /unelide
COPY --from=build --chown=65532:65532 /out/data /data
COPY --from=build --chown=65532:65532 /out/tmp /tmp
USER 65532:65532
ENV UNELIDE_STORE=/data/unelide.db UNELIDE_LISTEN=:7878 UNELIDE_AUTH=true UNELIDE_LOG_FORMAT=json UNELIDE_LOG_LEVEL=info
VOLUME /data
EXPOSE 7878
ENTRYPOINT ["/unelide"]
CMD ["serve"]
