// Package storetest has a store for tests that make too many commits to sync each.
package storetest

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"

	"sluice/internal/store"
)

// Memory is a store in memory. The zero value is empty.
type Memory struct{ objects sync.Map }

func (s *Memory) Put(_ context.Context, key string, data []byte) error {
	s.objects.Store(key, bytes.Clone(data))
	return nil
}

func (s *Memory) Create(_ context.Context, key string, data []byte) error {
	if _, taken := s.objects.LoadOrStore(key, bytes.Clone(data)); taken {
		return store.ErrExists
	}
	return nil
}

func (s *Memory) Get(_ context.Context, key string) ([]byte, error) {
	data, ok := s.objects.Load(key)
	if !ok {
		return nil, store.ErrNotFound
	}
	return bytes.Clone(data.([]byte)), nil
}

type object struct{ *bytes.Reader }

func (object) Close() error { return nil }

func (s *Memory) Open(ctx context.Context, key string) (store.Object, error) {
	data, err := s.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	return object{bytes.NewReader(data)}, nil
}

func (s *Memory) List(_ context.Context, prefix string) (keys []string, _ error) {
	for key := range s.objects.Range {
		if strings.HasPrefix(key.(string), prefix) {
			keys = append(keys, key.(string))
		}
	}
	slices.Sort(keys)
	return keys, nil
}

func (s *Memory) Delete(_ context.Context, key string) error {
	s.objects.Delete(key)
	return nil
}

func (s *Memory) Location(key string) string { return "/" + key }
