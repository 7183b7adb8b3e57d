package mcpserver

import (
	"context"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ServeStdio serves one client until ctx is done, or until in ends and every
// call has its answer. Neither is an error.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	err := s.sdk.Run(ctx, patientTransport{&mcp.IOTransport{Reader: io.NopCloser(in), Writer: keptOpen{out}}})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

type patientTransport struct{ mcp.Transport }

func (t patientTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	c := &patientConn{Connection: conn, open: map[jsonrpc.ID]bool{}}
	c.changed.L = &c.mu
	return c, nil
}

// patientConn holds back the end of the input until the calls before it are
// answered. The SDK would drop them, and a pipe into the server would print nothing.
type patientConn struct {
	mcp.Connection
	mu      sync.Mutex
	changed sync.Cond
	open    map[jsonrpc.ID]bool
	closed  bool
}

func (c *patientConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := c.Connection.Read(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	// A subscription is a call that lasts as long as the input.
	if req, ok := msg.(*jsonrpc.Request); ok && req.IsCall() && req.Method != "subscriptions/listen" {
		c.open[req.ID] = true
	}
	for err != nil && len(c.open) > 0 && !c.closed {
		c.changed.Wait()
	}
	return msg, err
}

func (c *patientConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	if res, ok := msg.(*jsonrpc.Response); ok {
		defer c.update(func() { delete(c.open, res.ID) })
	}
	return c.Connection.Write(ctx, msg)
}

func (c *patientConn) Close() error {
	c.update(func() { c.closed = true })
	return c.Connection.Close()
}

func (c *patientConn) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.changed.Broadcast()
}
