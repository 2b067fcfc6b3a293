/* Traces whose events name their graphs, and lines of JSON that do. */
#include "transcript.h"

#define TABLE "Graph_ID,src,dst\nx,a,b\ny,c,d\nx,e,f\n"

static void expect(struct input_options options, const char *contents, const char *pattern)
{
    assert_matches(transcribe_file(text_of(contents), (struct reading){.options = options}), pattern);
}

static void expect_all(const char *columns, const char *contents, const char *pattern)
{
    expect((struct input_options){.columns = columns, .graph_per_key = true}, contents, pattern);
}

static void expect_x(const char *columns, const char *contents, const char *pattern)
{
    expect((struct input_options){.columns = columns, .graph = "x"}, contents, pattern);
}

static void graph_is_an_unknown_field_unless_it_is_asked_for(void **state)
{
    (void)state;
    const struct input_options plain = {0};
    expect(plain, TABLE, "a>b | c>d | e>f");
    expect(plain, "graph,graph,src,dst\nx,y,a,b\n", "a>b");
    expect(plain, "# dst src graph\n1 2 3\n", "1>2@3");
    expect(plain, "{\"src\":1,\"dst\":2,\"graph\":{},\"\":[]}\n", "1>2");
    expect((struct input_options){.columns = "src=graph,dst=g"}, "graph,g\na,b\n", "a>b");
    expect((struct input_options){.columns = "graph=g"}, TABLE, "FAILED ...--graph or --graph-per-key...");
    expect((struct input_options){.columns = "graph,src,dst"}, TABLE, "FAILED ...--graph-per-key...");
}

static void every_format_can_name_graphs(void **state)
{
    (void)state;
    expect_all(NULL, TABLE, "x/a>b | y/c>d | x/e>f");
    expect_all(NULL, "op,graph,src,dst,time\nDROP_GRAPH,x\ntick,y,,,5\n", "x/drop | y/tick@5");
    expect_all(NULL, "# graph src dst\nx 1 2\n", "x/1>2");
    expect_all("src,dst,graph", "a b 007\n", "007/a>b");
    expect_all("graph=tenant", "src,dst,graph,tenant\na,b,x,y\n", "y/a>b");
    expect_all(NULL, "[{\"graph\":7,\"src\":1,\"dst\":2},{\"op\":\"drop_graph\",\"graph\":\"x\"}]\n",
               "7/1>2 | x/drop");
    expect_all(NULL,
               "{\"graph\":\"x\",\"events\":[{\"src\":1,\"dst\":2},{\"graph\":\"y\",\"src\":3,\"dst\":4}]}\n",
               "x/1>2 | y/3>4");
    expect_all("graph=org.id", "{\"org\":{\"id\":\"x\"},\"src\":1,\"dst\":2}\n", "x/1>2");
    expect_all("graph,src,dst", "[\"x\",1,2]\n", "x/1>2");
}

static void a_missing_or_bad_name_is_a_bad_line(void **state)
{
    (void)state;
    expect_all(NULL, "a b\n", "!the event names no graph...");
    expect_all(NULL, TABLE ",g,h\n\xff,i,j\nz,k,l\n",
               "... | !graph is missing... | !graph ...UTF-8... | z/k>l");
    expect_all(NULL, "{\"graph\":1.5,\"src\":1,\"dst\":2}\n", "!graph must be a string or an integer");
    expect_all("graph=tenant", TABLE, "FAILED ...no column 'tenant'...");
    struct buffer trace = {0};
    append_repeated(&trace, "x", ACCRETE_ID_MAX + 1);
    buffer_append(&trace, " a b\n", sizeof " a b\n");
    expect_all("graph,src,dst", trace.bytes, "!graph ...4097 bytes...");
    buffer_free(&trace);
}

static void one_graph_is_picked_out(void **state)
{
    (void)state;
    expect_x(NULL, TABLE ",g,h\n", "x/a>b | x/e>f | !graph is missing...");
    expect_x(NULL, "a b\n", "x/a>b");
    expect_x(NULL, "graph,src,dst\nxx,a,b\n", "FAILED ...: no event is of graph 'x'...");
    expect_x("graph=-", TABLE, "x/a>b | x/c>d | x/e>f");
}

static void sorting_keeps_an_untimed_event_behind_its_own_graph(void **state)
{
    (void)state;
    const struct reading reading = {.options.graph_per_key = true, .sort = true};
    assert_matches(transcribe_file(
                       text_of("graph,op,src,dst,time\nx,,a,b,9\ny,,c,d,1\nx,drop_graph\ny,,e,f\n"), reading),
                   "y/c>d@1 | y/e>f | x/a>b@9 | x/drop");
}

static void a_name_is_written_as_text(void **state)
{
    (void)state;
    const struct accrete_event drop = {.op = ACCRETE_DROP_GRAPH, .time_us = ACCRETE_NO_TIME};
    const struct accrete_change born = {.seq = 1, .type = ACCRETE_BORN};
    struct record_encoder *encoder = record_encoder_create(RECORD_JSON);
    struct buffer out = {0};
    record_encode_graph_event(encoder, BYTES("\"\n"), &drop, &out);
    record_encode_graph_change(encoder, BYTES("7"), &born, &out);
    record_encode_graph_change(encoder, BYTES(""), &born, &out);
    buffer_append(&out, "", 1);
    assert_matches(
        out.bytes,
        "{\"graph\":\"\\\"\\n\",\"op\":\"drop_graph\"}{\"graph\":\"7\",\"seq\":1,...}{\"seq\":1,...}");
    buffer_free(&out);
    record_encoder_destroy(encoder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(graph_is_an_unknown_field_unless_it_is_asked_for),
        cmocka_unit_test(every_format_can_name_graphs),
        cmocka_unit_test(a_missing_or_bad_name_is_a_bad_line),
        cmocka_unit_test(one_graph_is_picked_out),
        cmocka_unit_test(sorting_keeps_an_untimed_event_behind_its_own_graph),
        cmocka_unit_test(a_name_is_written_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
