package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	engineMemory = 384 << 20
	engineIdle   = 30 * time.Second
	maxReadTime  = 10 * time.Minute
)

var (
	// turn is held by whoever uses PDFium or the variables below.
	turn = make(chan struct{}, 1)
	// Compiling takes seconds, so the machine code outlives a file: by engineIdle in memory, and then in compiledIn.
	compiled   wazero.CompilationCache
	compiledIn string
	lastUse    time.Time
)

var errSlow = errors.New("the PDF takes too long to read; split it, or export the table as CSV or XLSX")

// withEngine runs use with a PDFium of its own, which has no file system and ends with ctx.
func withEngine(ctx context.Context, folder string, use func(pdfium.Pdfium) error) (err error) {
	select {
	case turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxReadTime, errSlow)
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		cancel()
		lastUse = time.Now()
		time.AfterFunc(engineIdle, dropIdleCode)
		<-turn
	}()
	if err := cacheIn(folder); err != nil {
		return fmt.Errorf("start the PDF reader: %w", err)
	}
	pool, err := webassembly.Init(webassembly.Config{
		Context: experimental.WithCompilationWorkers(ctx, min(runtime.GOMAXPROCS(0), 4)), MaxTotal: 1, Stdout: io.Discard, Stderr: io.Discard,
		FSConfig: wazero.NewFSConfig(), // nil would mount the root
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(engineMemory >> 16).WithCloseOnContextDone(true).WithCompilationCache(compiled),
	})
	if err != nil {
		return fmt.Errorf("start the PDF reader: %w", err)
	}
	defer pool.Close()
	engine, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return fmt.Errorf("start the PDF reader: %w", err)
	}
	return use(engine)
}

func dropIdleCode() {
	turn <- struct{}{}
	defer func() { <-turn }()
	if time.Since(lastUse) >= engineIdle {
		dropCode()
	}
}

func cacheIn(folder string) (err error) {
	switch {
	case compiled != nil && folder == compiledIn:
	case folder == "":
		dropCode()
		compiled = wazero.NewCompilationCache()
	default:
		dropCode()
		compiled, err = wazero.NewCompilationCacheWithDir(filepath.Join(folder, "pdf-engine"))
	}
	compiledIn = folder
	return err
}

func dropCode() {
	if compiled != nil {
		_ = compiled.Close(context.Background())
		compiled = nil
	}
}
