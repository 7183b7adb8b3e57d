// Package bedrock shows the official AWS SDK behind a Transport.
//
// A signature covers the body, so it must be made after the transport has chosen
// the view: the SDK is told not to sign, and the transport's Base signs.
package bedrock

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"

	"github.com/unelide/unelide"
)

// NewClient gives a client whose conversations stay within the options' budget.
func NewClient(config aws.Config, store *unelide.Store, options unelide.Options) *bedrockruntime.Client {
	transport := &unelide.Transport{Store: store, Options: options, Base: signer{config}}
	return bedrockruntime.NewFromConfig(config, func(o *bedrockruntime.Options) {
		o.AuthSchemePreference, o.HTTPClient = []string{"noAuth"}, &http.Client{Transport: transport}
	})
}

type signer struct{ config aws.Config }

func (s signer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	hash := sha256.New()
	if req.Body != nil {
		body, err := io.ReadAll(io.TeeReader(req.Body, hash))
		req.Body.Close()
		if err != nil {
			return nil, err
		}
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	keys, err := s.config.Credentials.Retrieve(req.Context())
	if err != nil {
		return nil, err
	}
	err = v4.NewSigner().SignHTTP(req.Context(), keys, req, hex.EncodeToString(hash.Sum(nil)), "bedrock", s.config.Region, time.Now())
	if err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(req)
}
