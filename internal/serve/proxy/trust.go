package proxy

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
)

// CAVariables are how coding agents are told of a company's certificate authority.
// Go reads SSL_CERT_FILE itself.
var CAVariables = []string{"NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE"}

// ClientsBase gives a base for [NewTransport] that also trusts the authorities which
// the environment names for a client, since the proxy connects in its place. The
// base works even with an error, which names the files that were of no use.
func ClientsBase() (http.RoundTripper, error) {
	base := defaultBase()
	transport, ok := base.(*http.Transport)
	if !ok {
		return base, nil
	}
	var roots *x509.CertPool
	var faults []error
	for _, name := range CAVariables {
		path := os.Getenv(name)
		if path == "" {
			continue
		}
		pem, err := os.ReadFile(path)
		if err == nil && roots == nil {
			roots, err = x509.SystemCertPool()
		}
		if err == nil && !roots.AppendCertsFromPEM(pem) {
			err = fmt.Errorf("%s holds no PEM certificate", path)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("ignoring %s: %w", name, err))
		}
	}
	if roots != nil {
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return base, errors.Join(faults...)
}
