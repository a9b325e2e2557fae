package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"sluice/internal/wire"
)

// shopDefinitions take the settings of orders.
const shopDefinitions = `
datasets:
  orders: {%s}
  customers: {update: merge, primary_key: [id]}
views:
  sales: ` + salesView + `
  by_region:
    from: sales
    steps:
      - aggregate: {by: [region, day], columns: {revenue: sum(total), orders: count(*)}}
`

const salesView = `
    from: orders
    steps:
      - filter: status <> 'returned'
      - join: {with: customers, type: left, keys: [{left: customer_id, right: id}], columns: [region]}
      - set:
          total: quantity * unit_price
          day: cast(ordered_at as date)`

// The same views, for DuckDB.
const (
	salesQuery = `SELECT o.*, c.region, quantity * unit_price AS total, CAST(ordered_at AS DATE) AS day
		FROM %s o LEFT JOIN %s c ON o.customer_id = c.id WHERE status <> 'returned'`
	byRegionQuery = "SELECT region, day, sum(total) AS revenue, count(*) AS orders FROM %s GROUP BY region, day"
)

var salesFields = []field{
	{name: "region", sqlType: "VARCHAR"},
	{name: "total", sqlType: "DECIMAL(38,6)"},
	{name: "day", sqlType: "DATE"},
}

// A shop is orders, customers and two views of them, held both by Sluice and as DuckDB's Parquet files.
type shop struct {
	*trial
	orderFiles   []string
	customerFile string
}

// plainOrders are the usual settings of orders.
const plainOrders = "webhook: {}"

// emptyShop has its customers, and no orders yet.
func emptyShop(ctx context.Context, t *trial, settings string) (*shop, error) {
	if _, err := t.sluice.Apply(ctx, fmt.Sprintf(shopDefinitions, settings)); err != nil {
		return nil, err
	}
	s := &shop{trial: t, orderFiles: []string{t.path("orders.parquet")}, customerFile: t.path("customers.parquet")}
	if err := s.load(ctx, "customers", generator{customers, customerCount}, asCSV, s.customerFile); err != nil {
		return nil, err
	}
	return s, t.sluice.Wait(ctx)
}

// openShop loads both sides, and returns once Sluice's views are current.
func openShop(ctx context.Context, t *trial, orders generator, f format) (*shop, error) {
	s, err := emptyShop(ctx, t, plainOrders)
	if err != nil {
		return nil, err
	}
	if err := s.load(ctx, "orders", orders, f, s.orderFiles[0]); err != nil {
		return nil, err
	}
	return s, t.sluice.Wait(ctx)
}

func (s *shop) load(ctx context.Context, dataset string, g generator, f format, parquet string) error {
	source, err := s.giveDuckDB(ctx, g, f, parquet)
	if err != nil {
		return err
	}
	_, err = s.upload(ctx, dataset, source)
	return err
}

// giveDuckDB writes all of a generator's rows as Parquet, and returns the file that they were read from.
func (s *shop) giveDuckDB(ctx context.Context, g generator, f format, parquet string) (source string, err error) {
	if source, err = g.file(ctx, s.inputs, f); err != nil {
		return "", err
	}
	return source, s.duck.convert(ctx, g.shape, f, source, parquet)
}

// addBatch uploads count orders to Sluice alone, starting with the id first, and waits for the views.
func (s *shop) addBatch(ctx context.Context, g generator, first, count int64) (wire.Batch, error) {
	f := g.shape.format()
	body, w := io.Pipe()
	defer body.Close()
	go func() { w.CloseWithError(g.writeRange(ctx, w, f, first, count)) }()
	batch, err := s.land(ctx, "orders", fmt.Sprintf("from-%d.%s", first, f), body)
	if err != nil {
		return batch, err
	}
	return batch, s.sluice.Wait(ctx)
}

// recompute has DuckDB write both views from nothing.
func (s *shop) recompute(ctx context.Context) (time.Duration, error) {
	sales := fmt.Sprintf(salesQuery, readParquet(s.orderFiles...), readParquet(s.customerFile))
	byRegion := fmt.Sprintf(byRegionQuery, s.recomputed("sales"))
	return s.duck.timed(ctx, copyToParquet(sales, s.path("sales.parquet")), copyToParquet(byRegion, s.path("by_region.parquet")))
}

func (s *shop) recomputed(view string) string { return readParquet(s.path(view + ".parquet")) }

// views are Sluice's two views at one moment. Their files stay for the server's grace period.
type views struct{ sales, byRegion wire.Table }

func (s *shop) views(ctx context.Context) (v views, err error) {
	if v.sales, err = s.table(ctx, "sales"); err != nil {
		return v, err
	}
	v.byRegion, err = s.table(ctx, "by_region")
	return v, err
}

// checkViews compares the size of sales, and all of by_region, with the latest recomputation.
func (s *shop) checkViews(ctx context.Context, v views) error {
	if err := s.duck.expectRows(ctx, "count(*)", readParquet(v.sales.Files...), s.recomputed("sales")); err != nil {
		return fmt.Errorf("sales: %w", err)
	}
	if err := s.duck.expectRows(ctx, "region, day, revenue, orders", readParquet(v.byRegion.Files...), s.recomputed("by_region")); err != nil {
		return fmt.Errorf("by_region: %w", err)
	}
	return nil
}

// checkCells compares every cell of orders and sales with DuckDB's, and returns the bytes of all
// of Sluice's tables.
func (s *shop) checkCells(ctx context.Context) (stored int64, err error) {
	files := map[string][]string{}
	var all []string
	for _, name := range []string{"customers", "orders", "sales", "by_region"} {
		table, err := s.table(ctx, name)
		if err != nil {
			return 0, err
		}
		files[name], all = table.Files, append(all, table.Files...)
	}
	if err := s.duck.expectOrders(ctx, s.shape.fields, readParquet(files["orders"]...), readParquet(s.orderFiles...)); err != nil {
		return 0, fmt.Errorf("orders: %w", err)
	}
	if err := s.duck.expectOrders(ctx, slices.Concat(s.shape.fields, salesFields), readParquet(files["sales"]...), s.recomputed("sales")); err != nil {
		return 0, fmt.Errorf("sales: %w", err)
	}
	return totalSize(all...)
}
