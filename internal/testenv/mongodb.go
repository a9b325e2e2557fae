package testenv

import (
	"context"
	"os/exec"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// MongoDB starts a server that lasts as long as the test.
func MongoDB(t testing.TB) Database {
	t.Helper()
	return databaseFor(t, "mongod", StartMongoDB)
}

// StartMongoDB starts a server in an empty folder. Its user is in the database "admin".
func StartMongoDB(ctx context.Context, dir string) (Database, error) {
	db, err := startDatabase(ctx, dir, func(_ Database, port string) (*exec.Cmd, error) {
		return exec.Command("mongod", "--dbpath", dir, "--bind_ip", loopback, "--port", port, "--nounixsocket", "--auth", "--quiet",
			"--wiredTigerCacheSizeGB", "1", "--setParameter", "diagnosticDataCollectionEnabled=false"), nil
	})
	if err != nil {
		return db, err
	}
	// A server with no users lets a client on loopback make the first.
	client, err := mongo.Connect(options.Client().SetHosts([]string{db.Address}))
	if err == nil {
		create := bson.D{{Key: "createUser", Value: db.User}, {Key: "pwd", Value: db.Password}, {Key: "roles", Value: bson.A{"root"}}}
		err = client.Database("admin").RunCommand(ctx, create).Err()
		_ = client.Disconnect(ctx)
	}
	if err != nil {
		db.Stop()
	}
	return db, err
}
