package launch

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/text/textutil"
)

// Config is what a Server serves.
type Config struct {
	// Transport carries the requests to every upstream.
	Transport http.RoundTripper
	// UseAWSLogin, if set, is told the login that the client's own settings name.
	UseAWSLogin func(clients.AWSLogin)
	// Tools is the MCP server, or nil to attach none.
	Tools http.Handler
	// Shadow leaves the client's own clearing of old results as it is.
	Shadow bool
	// Upstream, if set, stands in for every upstream that the client has.
	Upstream *url.URL
	// Behind maps the background service's URLs to their upstreams, so that a run goes straight there.
	Behind map[string]string
	// Lasting is the folder for files that outlive a run. Without one, none does.
	Lasting string
	// Address and ID are fixed for the background service. A run gets new ones.
	Address, ID string
	Log         *slog.Logger
}

// Server is one run's proxy and MCP server. All of its paths begin with the
// run's id, which cannot be guessed.
type Server struct {
	config  Config
	id      string
	address string
	scratch string
	http    *http.Server

	lasting  map[string][]byte // what each file holds once the run has ended
	bypasses []string

	mu     sync.Mutex
	routes map[string]http.Handler // by the path segment after the id
}

// Listen starts a server on a free loopback port.
func Listen(config Config) (*Server, error) {
	listener, err := net.Listen("tcp", cmp.Or(config.Address, clients.Loopback+":0"))
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "unelide-run-")
	if err != nil {
		listener.Close()
		return nil, err
	}
	s := &Server{
		config: config, id: cmp.Or(config.ID, rand.Text()), address: listener.Addr().String(), scratch: scratch,
		routes: map[string]http.Handler{}, lasting: map[string][]byte{},
	}
	s.http = &http.Server{
		Handler:           proxy.LocalOnly(http.HandlerFunc(s.serve)),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
	}
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			config.Log.Error("the proxy stopped", "error", err)
		}
	}()
	return s, nil
}

// Close drops the server's connections and removes the run's files.
func (s *Server) Close() error {
	return errors.Join(s.http.Close(), os.RemoveAll(s.scratch), s.settleLasting())
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	id, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	name, _, _ := strings.Cut(rest, "/")
	s.mu.Lock()
	h := s.routes[name]
	s.mu.Unlock()
	if h == nil || !sameSecret(id, s.id) {
		http.NotFound(w, r)
		return
	}
	http.StripPrefix("/"+id+"/"+name, h).ServeHTTP(w, r)
}

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// mount serves h under name, unless the name is taken, and gives its URL.
func (s *Server) mount(name string, h http.Handler) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.routes[name] == nil {
		s.routes[name] = h
	}
	return "http://" + s.address + "/" + s.id + "/" + name
}

var hasVersion = textutil.Pattern(`/v\d\w*(/|$)|/backend-api(/|$)`)

// Route gives the base URL at which a client reaches upstream through the
// proxy. The upstream's host stays in it, as clients choose a dialect by that.
func (s *Server) Route(upstream string, style clients.BaseStyle) (string, error) {
	if s.config.Upstream != nil {
		upstream = rebase(*s.config.Upstream, style)
	}
	upstream = cmp.Or(s.config.Behind[upstream], upstream)
	u, name, err := parseUpstream(upstream)
	if err != nil {
		return "", err
	}
	origin := &url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host}
	s.mount(name, proxy.Handler(origin, regional{s.config.Transport}, s.config.Log))
	return BaseURL(s.address, s.id, upstream)
}

// BaseURL gives the URL at which a server with that address and id serves upstream.
func BaseURL(address, id, upstream string) (string, error) {
	u, name, err := parseUpstream(upstream)
	if err != nil {
		return "", err
	}
	base := "http://" + address + "/" + id + "/" + name + strings.TrimRight(u.EscapedPath(), "/")
	if u.RawQuery != "" {
		base += "?" + u.RawQuery
	}
	return base, nil
}

// parseUpstream also names the upstream, for a path.
func parseUpstream(upstream string) (u *url.URL, name string, err error) {
	u, err = url.Parse(strings.TrimSpace(upstream))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The text may hold a password.
		return nil, "", errors.New("the base URL is not an http or https URL")
	}
	return u, u.Scheme + "-" + strings.NewReplacer(":", "_", "[", "", "]", "", "%", "_").Replace(u.Host), nil
}

// rebase lets one upstream, given with or without /v1, serve both styles.
func rebase(u url.URL, style clients.BaseStyle) string {
	u.Path = strings.TrimRight(u.Path, "/")
	if style == clients.Unversioned {
		u.Path = strings.TrimSuffix(u.Path, "/v1")
	} else if !hasVersion().MatchString(u.Path) {
		u.Path += "/v1"
	}
	return u.String()
}
