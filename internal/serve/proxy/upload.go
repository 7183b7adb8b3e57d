package proxy

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

// upload is a request's body that knows whether it has ended.
type upload struct {
	io.ReadCloser
	ended   atomic.Bool
	refused bool // for its size
}

type uploadKey struct{}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p)
	if err == io.EOF {
		u.ended.Store(true)
	}
	return n, err
}

// Close leaves the body to the server, so that finishUpload can still read it.
func (u *upload) Close() error { return nil }

// watchUpload readies r for keepUploading. HTTP/2 has no need of it.
func watchUpload(r *http.Request) *http.Request {
	if r.ProtoMajor != 1 || r.ContentLength == 0 {
		return r
	}
	u := &upload{ReadCloser: r.Body}
	r = r.WithContext(context.WithValue(r.Context(), uploadKey{}, u))
	r.Body = u
	return r
}

// keepUploading lets an answer begin before its request's body has ended. Unless
// the connection is to close, net/http first throws the rest of the body away.
// EnableFullDuplex would stop that too, but would keep a connection whose body
// the upstream never finishes reading.
func keepUploading(resp *http.Response) error {
	if resp.Request == nil {
		return nil
	}
	if u, ok := resp.Request.Context().Value(uploadKey{}).(*upload); ok && !u.ended.Load() {
		resp.Header.Set("Connection", "close")
		u.refused = resp.StatusCode == http.StatusRequestEntityTooLarge
	}
	return nil
}

// finishUpload reads away the rest of a body that was refused for its size.
// Many clients read no answer until they have sent all of their request, so
// closing the connection on them would hide the reason.
func finishUpload(w http.ResponseWriter, r *http.Request) {
	const patience = 10 * time.Second
	u, ok := r.Context().Value(uploadKey{}).(*upload)
	if !ok || !u.refused {
		return
	}
	control := http.NewResponseController(w)
	if control.Flush() == nil && control.SetReadDeadline(time.Now().Add(patience)) == nil {
		_, _ = io.Copy(io.Discard, u) // the answer is already sent
	}
}
