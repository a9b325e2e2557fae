package s3_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"sluice/connectors"
	"sluice/connectors/connectortest"
	"sluice/connectors/s3"
)

func TestUnfinishedUploadIsAborted(t *testing.T) {
	for _, fault := range []string{"refused", "cancelled"} {
		ctx, cancel := context.WithCancel(t.Context())
		var aborted, completed atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			switch query := r.URL.Query(); {
			case r.Method == http.MethodPost && query.Has("uploads"):
				fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>one</UploadId></InitiateMultipartUploadResult>")
			case r.Method == http.MethodPost:
				completed.Store(true)
			case r.Method == http.MethodDelete:
				aborted.Store(query.Get("uploadId") == "one")
				w.WriteHeader(http.StatusNoContent)
			case query.Get("partNumber") == "2" && fault == "cancelled":
				cancel()
				<-r.Context().Done()
			case query.Get("partNumber") != "1":
				w.WriteHeader(http.StatusForbidden)
			}
		}))
		writer := connectortest.Connect(t, s3.Connector, fmt.Sprintf("{type: s3, url: 's3://bucket', endpoint: '%s', region: here}", server.URL))
		const size = 17 << 20
		err := writer.(connectors.FileWriter).Write(ctx, "a.csv", io.NewSectionReader(bytes.NewReader(make([]byte, size)), 0, size))
		if err == nil || !aborted.Load() || completed.Load() {
			t.Errorf("%s: the error is %v; aborted %v, completed %v", fault, err, aborted.Load(), completed.Load())
		}
		cancel()
		server.Close()
	}
}
