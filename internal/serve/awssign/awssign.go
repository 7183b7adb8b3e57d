// Package awssign signs requests to Amazon Bedrock with this process's own AWS
// credentials. A client's signature covers the host and the body, so it does not
// survive a proxy.
package awssign

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/text/textutil"
)

const metadataVariable = "AWS_EC2_METADATA_DISABLED"

// A Signer signs anew what a client signed for Bedrock. Any other credential, such
// as a bearer key, passes through. It looks for credentials only when it needs them.
type Signer struct {
	// Unsigned also signs the requests that carry no credential at all.
	Unsigned bool

	mu     sync.Mutex
	login  clients.AWSLogin
	loaded *aws.Config
}

// Use takes the login from a client's settings, in place of the environment's.
func (s *Signer) Use(login clients.AWSLogin) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.login, s.loaded = login, nil
}

// Over gives a transport that signs, and then sends through base.
func (s *Signer) Over(base http.RoundTripper) http.RoundTripper { return transport{s, base} }

var (
	signedScope = textutil.Pattern(`^AWS4-HMAC-SHA256 +Credential=[^/]*/\d+/([a-z0-9-]+)/(bedrock|bedrock-mantle)/`)
	bedrockHost = textutil.Pattern(`(?:^|\.)bedrock(?:-runtime|(-mantle))?(?:-fips)?\.([a-z0-9-]+)\.(?:vpce\.)?(?:amazonaws\.com|api\.aws)$`)
)

// Scope gives the region and service that a request was signed for, if that is one of Bedrock's.
func Scope(header http.Header) (region, service string) {
	if m := signedScope().FindStringSubmatch(header.Get("Authorization")); m != nil {
		return m[1], m[2]
	}
	return "", ""
}

// scope gives no service for a request that is not ours to sign.
func (s *Signer) scope(req *http.Request) (region, service string) {
	if !s.Unsigned || req.Header.Get("Authorization") != "" || req.Header.Get("X-Api-Key") != "" {
		return Scope(req.Header)
	}
	if m := bedrockHost().FindStringSubmatch(req.URL.Hostname()); m != nil {
		return m[2], "bedrock" + m[1]
	}
	return "", "bedrock"
}

type transport struct {
	*Signer
	base http.RoundTripper
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	region, service := t.scope(req)
	if service == "" {
		return t.base.RoundTrip(req)
	}
	req = req.Clone(req.Context())
	hash, err := hashBody(req)
	if err != nil {
		return nil, err
	}
	if err := t.sign(req, hash, region, service); err != nil {
		t.forget()
		return proxy.Forbid(req, "unelide cannot sign this request for AWS: "+err.Error()), nil
	}
	resp, err := t.base.RoundTrip(req)
	if err == nil && (resp.StatusCode == http.StatusForbidden || resp.StatusCode == http.StatusUnauthorized) {
		t.forget()
	}
	return resp, err
}

// forget lets the next request find credentials that the user has renewed meanwhile.
func (s *Signer) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loaded = nil
}

// hashBody leaves req with a body of known length, which needs no closing.
func hashBody(req *http.Request) (string, error) {
	var body []byte
	if req.Body != nil {
		defer req.Body.Close()
		var err error
		body, err = io.ReadAll(http.MaxBytesReader(nil, req.Body, max(proxy.DefaultMaxBodyBytes, ownLength(req))))
		if err != nil {
			return "", err
		}
	}
	req.Body, req.ContentLength, req.TransferEncoding = nil, int64(len(body)), nil
	if len(body) > 0 {
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:]), nil
}

// ownLength gives the length of a body that is in memory already, and so within the proxy's limit.
func ownLength(req *http.Request) int64 {
	if req.GetBody == nil {
		return 0
	}
	return req.ContentLength
}

func (s *Signer) sign(req *http.Request, hash, region, service string) error {
	ctx := req.Context()
	c, err := s.load(ctx, region)
	if err != nil {
		return err
	}
	keys, err := c.Credentials.Retrieve(ctx)
	if err != nil {
		return fmt.Errorf("give it credentials, or set %s=false for an instance's role: %w", metadataVariable, err)
	}
	region = cmp.Or(region, c.Region)
	if region == "" {
		return errors.New("the upstream names no region, so set AWS_REGION")
	}
	for _, stale := range []string{"Authorization", "X-Amz-Date", "X-Amz-Security-Token"} {
		req.Header.Del(stale)
	}
	if req.Header.Get("X-Amz-Content-Sha256") != "" {
		req.Header.Set("X-Amz-Content-Sha256", hash)
	}
	return v4.NewSigner().SignHTTP(ctx, keys, req, hash, service, region, time.Now())
}

// load reads AWS's settings. Assuming a role needs a region, which is the request's if they name none.
func (s *Signer) load(ctx context.Context, region string) (*aws.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded != nil {
		return s.loaded, nil
	}
	options := []func(*config.LoadOptions) error{config.WithSharedConfigProfile(s.login.Profile), config.WithDefaultRegion(region)}
	if l := s.login; l.KeyID != "" {
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(l.KeyID, l.Secret, l.Token)))
	}
	// A machine's own role is lent to clients only when someone asks for that.
	if !strings.EqualFold(os.Getenv(metadataVariable), "false") {
		options = append(options, config.WithEC2IMDSClientEnableState(imds.ClientDisabled))
	}
	c, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, err
	}
	s.loaded = &c
	return s.loaded, nil
}
