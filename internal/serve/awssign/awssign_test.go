package awssign

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/testing/fakeprovider"
)

const (
	secret        = "made-up-secret"
	clientsOwn    = "AWS4-HMAC-SHA256 Credential=CLIENT/20260101/eu-west-1/bedrock/aws4_request, SignedHeaders=host, Signature=00"
	path          = "/model/arn:aws:bedrock:eu-west-1:1:inference-profile%2Feu.anthropic.claude-opus-5-6/invoke"
	ourSignature  = "AWS4-HMAC-SHA256 Credential=PROXY/"
	requestToSign = `{"anthropic_version":"bedrock-2023-05-31","max_tokens":9,"tools":[{"name":"shell","input_schema":{}}],"messages":[{"role":"user","content":"Go."}]}`
)

// onlyMadeUpLogins leaves AWS's packages no way to any credentials but these.
func onlyMadeUpLogins(t *testing.T, file string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	logins := filepath.Join(t.TempDir(), "credentials")
	if err := os.WriteFile(logins, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(metadataVariable, "true")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", logins)
	t.Setenv("AWS_CONFIG_FILE", logins+".absent")
	t.Setenv("AWS_REGION", "us-east-1")
}

func TestWhoseCredentialsReachBedrock(t *testing.T) {
	const keys = "aws_access_key_id=PROXY\naws_secret_access_key=" + secret + "\n"
	for name, c := range map[string]struct {
		signer        *Signer
		logins, sends string
		status        int
		seen          string // the start of the provider's Authorization
		rounds        int    // two if the model had our tools, and recalled
	}{
		"each round is signed anew":  {&Signer{}, "[default]\n" + keys, clientsOwn, 200, ourSignature, 2},
		"a profile from the client":  {&Signer{login: clients.AWSLogin{Profile: "work"}}, "[work]\n" + keys, clientsOwn, 200, ourSignature, 2},
		"keys from the client":       {&Signer{login: clients.AWSLogin{KeyID: "PROXY", Secret: secret}}, "", clientsOwn, 200, ourSignature, 2},
		"the operator lends a login": {&Signer{Unsigned: true}, "[default]\n" + keys, "", 200, ourSignature, 2},
		"a run lends none":           {&Signer{}, "[default]\n" + keys, "", 403, "", 1},
		"a bearer key passes":        {&Signer{Unsigned: true}, "[default]\n" + keys, "Bearer key", 200, "Bearer key", 2},
		"signing is off":             {nil, "[default]\n" + keys, clientsOwn, 403, clientsOwn, 1},
		"there is no login":          {&Signer{}, "", clientsOwn, 403, "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			onlyMadeUpLogins(t, c.logins)
			provider := fakeprovider.New(fakeprovider.Config{AWSSecret: secret, Reply: func(r *fakeprovider.Request) fakeprovider.Reply {
				if len(r.Messages) > 1 {
					return fakeprovider.Reply{Text: "Done."}
				}
				return fakeprovider.Reply{Calls: []fakeprovider.Call{{Name: "history_search", Arguments: `{"query":"go"}`}}}
			}})
			status, answer := ask(t, provider, c.signer, c.sends)
			log := provider.Log()
			if status != c.status || len(log) != c.rounds {
				t.Fatalf("got %d after %d rounds, want %d after %d: %s", status, len(log), c.status, c.rounds, answer)
			}
			if c.rounds == 0 && !strings.Contains(answer, "give it credentials") {
				t.Errorf("the answer %s does not say what to do", answer)
			}
			for _, x := range log {
				got := x.Request.Header
				if !strings.HasPrefix(got.Get("Authorization"), c.seen) || c.seen == ourSignature && got.Get("X-Amz-Security-Token") != "" {
					t.Errorf("the provider got %v, want %q and nothing of another login", got, c.seen)
				}
				if c.signer == nil && string(x.Request.Body) != requestToSign {
					t.Errorf("a body that we cannot sign became %s", x.Request.Body)
				}
			}
		})
	}
}

func ask(t *testing.T, provider http.Handler, signer *Signer, authorization string) (status int, answer string) {
	upstream := httptest.NewServer(provider)
	defer upstream.Close()
	e, err := engine.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	c := proxy.Config{Settings: plan.Defaults(plan.DefaultBudget), Logger: slog.New(slog.DiscardHandler)}
	if signer != nil {
		c.Signer = signer.Over
	}
	address, _ := url.Parse(upstream.URL)
	req, w := httptest.NewRequest(http.MethodPost, path, strings.NewReader(requestToSign)), httptest.NewRecorder()
	if authorization != "" {
		req.Header.Set("Authorization", authorization)
		req.Header.Set("X-Amz-Security-Token", "the client's")
		req.Header.Set("X-Amz-Content-Sha256", "stale")
	}
	proxy.Handler(address, proxy.NewTransport(e, nil, c), nil).ServeHTTP(w, req)
	body, _ := io.ReadAll(w.Body)
	return w.Code, string(body)
}

func TestAnUnsignedRequestIsScopedByItsHost(t *testing.T) {
	for host, want := range map[string]string{
		"bedrock-runtime.eu-west-1.amazonaws.com":              "eu-west-1 bedrock",
		"bedrock-runtime-fips.us-gov-west-1.amazonaws.com":     "us-gov-west-1 bedrock",
		"vpce-1a.bedrock-runtime.us-east-2.vpce.amazonaws.com": "us-east-2 bedrock",
		"bedrock-mantle.us-east-1.api.aws":                     "us-east-1 bedrock-mantle",
		"gateway.test":                                         " bedrock",
	} {
		if region, service := (&Signer{Unsigned: true}).scope(&http.Request{URL: &url.URL{Host: host}}); region+" "+service != want {
			t.Errorf("%s: got %q and %q, want %q", host, region, service, want)
		}
	}
}
