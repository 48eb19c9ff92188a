// Loads NDJSON through go-elasticsearch's BulkIndexer. It validates each line, takes the id from
// it, and sends its bytes as they are.
package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"runtime/debug"

	"github.com/elastic/elastic-transport-go/v8/elastictransport"
	"github.com/elastic/go-elasticsearch/v9"
	"github.com/elastic/go-elasticsearch/v9/esutil"
	"github.com/tidwall/gjson"
)

var (
	workers    = flag.Int("workers", 2, "requests in flight")
	flushBytes = flag.Int("flush-bytes", 1_000_000, "size of a request")
)

// replyDecoder replaces encoding/json, as the client's guide advises. Equal items share one map.
type replyDecoder struct{}

func (replyDecoder) UnmarshalFromReader(from io.Reader, reply *esutil.BulkIndexerResponse) error {
	body, err := io.ReadAll(from)
	if err != nil {
		return err
	}
	var text string
	var item map[string]esutil.BulkIndexerResponseItem
	for _, next := range gjson.GetBytes(body, "items").ForEach {
		if next.Raw != text {
			result := esutil.BulkIndexerResponseItem{Status: int(next.Get("index.status").Int())}
			result.Error.Type = next.Get("index.error.type").Str
			text, item = next.Raw, map[string]esutil.BulkIndexerResponseItem{"index": result}
		}
		reply.Items = append(reply.Items, item)
	}
	return nil
}

func addLines(ctx context.Context, indexer esutil.BulkIndexer, file io.Reader) error {
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 128<<10), 100<<20)
	for lines.Scan() {
		line := bytes.Clone(lines.Bytes())
		if !gjson.ValidBytes(line) {
			return errors.New("a line is not JSON")
		}
		err := indexer.Add(ctx, esutil.BulkIndexerItem{
			Action:     "index",
			DocumentID: gjson.GetBytes(line, "id").Str,
			Body:       bytes.NewReader(line),
		})
		if err != nil {
			return err
		}
	}
	return lines.Err()
}

func load(path, url string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// With retries, the transport would copy each request.
	client, err := elasticsearch.NewBase(elasticsearch.WithAddresses(url),
		elasticsearch.WithTransportOptions(elastictransport.WithDisableRetry()))
	if err != nil {
		return err
	}
	indexer, err := esutil.NewBulkIndexer(esutil.BulkIndexerConfig{
		Client:              client,
		Index:               "bench",
		NumWorkers:          *workers,
		FlushBytes:          *flushBytes,
		QueueSizeMultiplier: 1024,
		Decoder:             replyDecoder{},
		FilterPath:          []string{"errors", "items.*.status", "items.*.error"},
		OnError:             func(_ context.Context, err error) { log.Fatal(err) },
	})
	if err != nil {
		return err
	}
	ctx := context.Background()
	if err := errors.Join(addLines(ctx, indexer, file), indexer.Close(ctx)); err != nil {
		return err
	}
	fmt.Printf("{\"indexed\":%d}\n", indexer.Stats().NumIndexed)
	return nil
}

func main() {
	flag.Parse()
	if flag.NArg() != 2 {
		log.Fatal("usage: bulk_indexer [FLAG...] FILE URL")
	}
	debug.SetGCPercent(800)
	if err := load(flag.Arg(0), flag.Arg(1)); err != nil {
		log.Fatal(err)
	}
}
