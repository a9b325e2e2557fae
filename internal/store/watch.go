package store

import (
	"context"
	"time"
)

// Watcher is given each call of a store, by the name of its operation, and makes it.
type Watcher func(op string, call func() error) error

// Watch returns a store whose calls go through a watcher.
func Watch(s Store, watch Watcher) Store { return &watched{s, watch} }

type watched struct {
	Store
	watch Watcher
}

func unwatched(s Store) Store {
	if w, ok := s.(*watched); ok {
		return w.Store
	}
	return s
}

func (w *watched) Put(ctx context.Context, key string, data []byte) error {
	return w.watch("put", func() error { return w.Store.Put(ctx, key, data) })
}

func (w *watched) Create(ctx context.Context, key string, data []byte) error {
	return w.watch("create", func() error { return w.Store.Create(ctx, key, data) })
}

func (w *watched) Delete(ctx context.Context, key string) error {
	return w.watch("delete", func() error { return w.Store.Delete(ctx, key) })
}

func (w *watched) Get(ctx context.Context, key string) ([]byte, error) {
	return watchRead(w, "get", func() ([]byte, error) { return w.Store.Get(ctx, key) })
}

func (w *watched) Open(ctx context.Context, key string) (Object, error) {
	return watchRead(w, "open", func() (Object, error) { return w.Store.Open(ctx, key) })
}

func (w *watched) List(ctx context.Context, prefix string) ([]string, error) {
	return watchRead(w, "list", func() ([]string, error) { return w.Store.List(ctx, prefix) })
}

func watchRead[T any](w *watched, op string, read func() (T, error)) (result T, err error) {
	err = w.watch(op, func() (err error) {
		result, err = read()
		return err
	})
	if err != nil {
		return *new(T), err
	}
	return result, nil
}

func (w *watched) Uncache(stale func(key string, used time.Time) bool) {
	if cache, ok := w.Store.(Cache); ok {
		cache.Uncache(stale)
	}
}

func (w *watched) RemoveEmpty(prefix string) {
	if folders, ok := w.Store.(Folders); ok {
		folders.RemoveEmpty(prefix)
	}
}
