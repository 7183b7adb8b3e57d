package postgres

import (
	"context"
	"strconv"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/text/textutil"
)

const maxQueuedBytes = 4 << 20

// conn is a connection for one transaction. It holds back the statements whose
// results nobody reads, and sends them with the next query, in one round trip.
type conn struct {
	ctx context.Context
	db  *database
	pgx *pgx.Conn

	queue       *pgconn.Batch
	queuedBytes int
	answered    bool // the caller has seen the result of some query
}

var (
	listSyntax      = textutil.Pattern(`IN LIST\((\?\d*)\)`)
	parameterSyntax = textutil.Pattern(`'[^']*'|\?\d*`)

	translations sync.Map // of the statements that are kept prepared
)

// translate turns sqlstore's SQL into PostgreSQL's.
func translate(sql string) string {
	highest := 0
	return parameterSyntax().ReplaceAllStringFunc(listSyntax().ReplaceAllString(sql, "= ANY ($1)"), func(token string) string {
		if token[0] != '?' {
			return token
		}
		n, err := strconv.Atoi(token[1:])
		if err != nil {
			n = highest + 1
		}
		highest = max(highest, n)
		return "$" + strconv.Itoa(n)
	})
}

func (c *conn) prepare(sql string) (*pgconn.StatementDescription, error) {
	known, ok := translations.Load(sql)
	if !ok {
		known = translate(sql)
		translations.Store(sql, known)
	}
	native := known.(string)
	return c.pgx.Prepare(c.ctx, native, native)
}

func (c *conn) enqueue(statement *pgconn.StatementDescription, args []any) error {
	values, formats := make([][]byte, len(args)), make([]int16, len(args))
	for i, arg := range args {
		var err error
		values[i], err = encode(arg)
		if err != nil {
			return err
		}
		if i < len(statement.ParamOIDs) {
			formats[i] = format(statement.ParamOIDs[i])
		}
		c.queuedBytes += len(values[i])
	}
	results := make([]int16, len(statement.Fields))
	for i, field := range statement.Fields {
		results[i] = format(field.DataTypeOID)
	}
	if c.queue == nil {
		c.queue = &pgconn.Batch{}
	}
	c.queue.ExecPrepared(statement.Name, values, formats, results)
	return nil
}

// format sends bytes as they are, and everything else as text.
func format(oid uint32) int16 {
	if oid == pgtype.ByteaOID {
		return pgtype.BinaryFormatCode
	}
	return pgtype.TextFormatCode
}

// send runs the queue, and gives each statement's result.
func (c *conn) send() ([]*pgconn.Result, error) {
	queue := c.queue
	if queue == nil {
		return nil, nil
	}
	c.queue, c.queuedBytes = nil, 0
	return c.pgx.PgConn().ExecBatch(c.ctx, queue).ReadAll()
}

func (c *conn) flush() error {
	_, err := c.send()
	return err
}

func (c *conn) Exec(sql string, args ...any) error {
	statement, err := c.prepare(sql)
	if err == nil {
		err = c.enqueue(statement, args)
	}
	if err != nil || c.queuedBytes < maxQueuedBytes {
		return err
	}
	return c.flush()
}

func (c *conn) Query(sql string, args []any, visit func(*sqlstore.Row) error) error {
	return c.QueryEach(sql, 1, func(int) []any { return args }, func(_ int, r *sqlstore.Row) error { return visit(r) })
}

func (c *conn) QueryEach(sql string, n int, args func(int) []any, visit func(int, *sqlstore.Row) error) error {
	statement, err := c.prepare(sql)
	if err != nil || n == 0 {
		return err
	}
	return c.run(statement, n, args, visit)
}

// queryOnce is Query for a statement that is planned for its arguments, and not kept.
func (c *conn) queryOnce(sql string, args []any, visit func(*sqlstore.Row) error) error {
	statement, err := c.pgx.PgConn().Prepare(c.ctx, "", translate(sql), nil)
	if err != nil {
		return err
	}
	return c.run(statement, 1, func(int) []any { return args }, func(_ int, r *sqlstore.Row) error { return visit(r) })
}

// run reads all the rows first, so that visit can use the connection.
func (c *conn) run(statement *pgconn.StatementDescription, n int, args func(int) []any, visit func(int, *sqlstore.Row) error) error {
	for i := range n {
		if err := c.enqueue(statement, args(i)); err != nil {
			return err
		}
	}
	results, err := c.send()
	if err != nil {
		return err
	}
	c.answered = true
	for i, result := range results[len(results)-n:] {
		for _, row := range result.Rows {
			if err := sqlstore.Visit(columns(row), func(r *sqlstore.Row) error { return visit(i, r) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// finish ends the transaction, even if the caller has given up: a commit that
// has begun must not be reported as cancelled.
func (c *conn) finish(sql string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), finishWait)
	defer cancel()
	results, err := c.pgx.PgConn().Exec(ctx, sql).ReadAll()
	if err == nil && results[0].CommandTag.String() != sql {
		return pgx.ErrTxCommitRollback
	}
	return err
}
