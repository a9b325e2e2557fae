package pipeline_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"

	"sluice/internal/store"
)

// mapStore is a store in memory, which spares a random history the cost of syncing files.
type mapStore struct{ objects sync.Map }

func (s *mapStore) Put(_ context.Context, key string, data []byte) error {
	s.objects.Store(key, bytes.Clone(data))
	return nil
}

func (s *mapStore) Create(_ context.Context, key string, data []byte) error {
	if _, taken := s.objects.LoadOrStore(key, bytes.Clone(data)); taken {
		return store.ErrExists
	}
	return nil
}

func (s *mapStore) Get(_ context.Context, key string) ([]byte, error) {
	data, ok := s.objects.Load(key)
	if !ok {
		return nil, store.ErrNotFound
	}
	return bytes.Clone(data.([]byte)), nil
}

type mapObject struct{ *bytes.Reader }

func (mapObject) Close() error { return nil }

func (s *mapStore) Open(ctx context.Context, key string) (store.Object, error) {
	data, err := s.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	return mapObject{bytes.NewReader(data)}, nil
}

func (s *mapStore) List(_ context.Context, prefix string) (keys []string, _ error) {
	for key := range s.objects.Range {
		if strings.HasPrefix(key.(string), prefix) {
			keys = append(keys, key.(string))
		}
	}
	slices.Sort(keys)
	return keys, nil
}

func (s *mapStore) Delete(_ context.Context, key string) error {
	s.objects.Delete(key)
	return nil
}

func (s *mapStore) Location(key string) string { return "/" + key }
