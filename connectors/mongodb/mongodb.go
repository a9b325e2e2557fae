// Package mongodb reads a collection of MongoDB.
package mongodb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"sluice/config"
	"sluice/connectors"
	"sluice/internal/wire"
)

// Connector reads documents.
var Connector = connectors.Connector{
	Type: "mongodb", Summary: "A collection of MongoDB, filtered or aggregated", TestedAgainst: "MongoDB 8.3, a single server",
	New: func(connectors.Env) connectors.Client { return &client{} },
}

// Documents are emitted at whichever of these comes first.
const (
	runRows  = 8192
	runBytes = 2 << 20
)

type client struct {
	connection connection
	source     source
	mongo      *mongo.Client
}

func (c *client) Settings() (_, _ any) { return &c.connection, &c.source }

func (c *client) CheckSource(source config.Source) error {
	switch {
	case source.Path.Value != "":
		return errors.New(`a database has no files, so leave out "path"`)
	case c.source.Database == "" && c.connection.database == "":
		return errors.New(`"database" is missing, and the connection's url names none`)
	}
	return nil
}

// parting bounds what is said to a server on the way out.
func parting() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), 2*time.Second)
}

func (c *client) Close() {
	if c.mongo != nil {
		ctx, cancel := parting()
		defer cancel()
		_ = c.mongo.Disconnect(ctx)
	}
}

func (c *client) Test(ctx context.Context) (err error) {
	if c.mongo == nil {
		if c.mongo, err = mongo.Connect(c.connection.options()); err != nil {
			return fmt.Errorf("connect: %w", err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*findTime)
	defer cancel()
	if err := c.mongo.Ping(ctx, nil); err != nil {
		return fmt.Errorf("connect: %w", err)
	}
	return nil
}

func (c *client) List(ctx context.Context) (found []wire.Pullable, err error) {
	if err := c.Test(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	databases := []string{c.connection.database}
	if c.connection.database == "" {
		own := bson.M{"name": bson.M{"$nin": bson.A{"admin", "config", "local"}}}
		if databases, err = c.mongo.ListDatabaseNames(ctx, own); err != nil {
			return nil, fmt.Errorf("list the databases: %w", err)
		}
	}
	for _, database := range databases {
		names, err := c.collections(ctx, database)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if len(found) == connectors.MostListed {
				return found, nil
			}
			p := wire.Pullable{Name: name, Source: map[string]string{"resource": name}}
			if c.connection.database == "" {
				p.Name, p.Source["database"] = database+"."+name, database
			}
			if !strings.HasPrefix(name, "system.") {
				found = append(found, p)
			}
		}
	}
	return found, nil
}

func (c *client) collections(ctx context.Context, database string) ([]string, error) {
	names, err := c.mongo.Database(database).ListCollectionNames(ctx, bson.D{}, options.ListCollections().SetAuthorizedCollections(true))
	if err != nil {
		return nil, fmt.Errorf("list the collections of %s: %w", database, err)
	}
	slices.Sort(names)
	return names, nil
}

func (c *client) Read(ctx context.Context, request connectors.Request) error {
	if err := c.Test(ctx); err != nil {
		return err
	}
	collection := c.mongo.Database(cmp.Or(c.source.Database, c.connection.database)).Collection(c.source.Resource)
	key, err := c.keying(ctx, collection, request)
	if err != nil {
		return err
	}
	stages, most := key.stages(request.From), runRows
	if request.Limit > 0 {
		stages, most = append(stages, bson.M{"$limit": request.Limit}), min(most, request.Limit)
	}

	var out writer
	var ends []int
	total := 0
	flush := func() (err error) {
		rows := connectors.Rows{Documents: make([][]byte, len(ends)), Filtered: key.text}
		start := 0
		for i, end := range ends {
			rows.Documents[i], start = out.json[start:end:end], end
		}
		if !c.source.aggregates {
			rows.Identity = []string{"_id"}
		}
		if rows.Keys, err = key.take(); err != nil {
			return err
		}
		for what, n := range out.losses {
			request.Count(what, n)
		}
		total += len(ends)
		out, ends = writer{json: make([]byte, 0, start+start/16)}, ends[:0]
		return request.Emit(rows)
	}
	err = c.aggregate(ctx, collection, stages, func(document bson.Raw) error {
		if err := cmp.Or(out.document(document), key.add(document)); err != nil {
			return err
		}
		if ends = append(ends, len(out.json)); len(ends) < most && len(out.json) < runBytes {
			return nil
		}
		return flush()
	})
	switch {
	case err != nil:
		return err
	case len(ends) > 0:
		return flush()
	case total == 0:
		return c.exists(ctx, collection)
	}
	return nil
}

// exists tells an empty collection from a misspelt one, which the server reads as empty.
func (c *client) exists(ctx context.Context, collection *mongo.Collection) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	database := collection.Database().Name()
	names, err := c.collections(ctx, database)
	if err == nil && !slices.Contains(names, collection.Name()) {
		err = fmt.Errorf("the database %q has no collection %q%s", database, collection.Name(), config.Hint(collection.Name(), names))
	}
	return err
}

// aggregate runs the source's own stages and then some more.
func (c *client) aggregate(ctx context.Context, collection *mongo.Collection, more bson.A, visit func(bson.Raw) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// wait makes a call that goes to the server. A deadline would do, but the driver would turn it
	// into a limit on the whole cursor.
	wait := func(call func()) {
		if limit := c.source.Timeout; limit > 0 {
			defer time.AfterFunc(limit, func() {
				cancel(fmt.Errorf("the server sent nothing for %s; if the query needs longer, raise the source's timeout", limit))
			}).Stop()
		}
		call()
	}
	var cursor *mongo.Cursor
	var err error
	wait(func() {
		cursor, err = collection.Aggregate(ctx, append(append(bson.A{}, c.source.stages...), more...), options.Aggregate().SetAllowDiskUse(true))
	})
	if err == nil {
		defer func() {
			ctx, cancel := parting()
			defer cancel()
			_ = cursor.Close(ctx)
		}()
		for found := true; found; {
			if cursor.RemainingBatchLength() > 0 {
				found = cursor.Next(ctx)
			} else {
				wait(func() { found = cursor.Next(ctx) })
			}
			if found {
				if err := visit(cursor.Current); err != nil {
					return err
				}
			}
		}
		err = cursor.Err()
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", collection.Name(), cmp.Or(context.Cause(ctx), err))
	}
	return nil
}
