/* Traces as people save them: each is read rightly, or refused with advice. */
#include "transcript.h"

static void expect_with(const char *columns, const char *contents, const char *pattern)
{
    assert_matches(transcribe_file(text_of(contents), (struct reading){.options.columns = columns}), pattern);
}

static void expect(const char *contents, const char *pattern)
{
    expect_with(NULL, contents, pattern);
}

static void expect_lines(const char *contents, const char *pattern)
{
    assert_matches(transcribe_file(text_of(contents), (struct reading){.with_lines = true}), pattern);
}

static void edge_lists_are_read_however_they_are_spaced(void **state)
{
    (void)state;
    expect("", "");
    expect("# only a comment", "");
    expect("\xef\xbb\xbf# c\r\n% d\r\n\r\n  1 \t 2 \r\n\t\r\n  # e\n3\t4", "1>2 | 3>4");
    expect("1\t2\n3 4\n\t5\t\t6\t\n", "1>2 | 3>4 | 5>6");
    expect("New York\tLos Angeles, CA\n", "New York>Los Angeles, CA");
    expect("\"a b\" \"c\"\nd #tag\n", "a b>c | d>#tag");
    expect("7,007\n9007199254740993, 18446744073709551615\n",
           "7>007 | 9007199254740993>18446744073709551615");
    expect("u v\nv w\n", "u>v | v>w");
    expect_with("src,dst", "node1,node2\nnode2,node3\n", "node1>node2 | node2>node3");
    expect("[::1] [::2]\n", "[::1]>[::2]");
    expect("{0A},{0B}\n", "{0A}>{0B}");
}

static void a_third_column_is_a_time_when_it_looks_like_one(void **state)
{
    (void)state;
    expect("a b 1\nb c 2\nc a 3\n", "a>b@1 | b>c@2 | c>a@3");
    expect("1,2,0\n2,3,10\n3,1,10\n4,5\n", "1>2@0 | 2>3@10 | 3>1@10 | 4>5");
    expect("a b 100\nb c 300\nc a 50\n", "a>b@100 | b>c@300 | c>a@50");
    expect("1 2 1700000009.5\n2 3 1700000001\n", "1>2@1700000009.5 | 2>3@1700000001");
    expect("a b 2023-11-14 22:13:20\n", "a>b@1700000000");
    expect("# src dst weight\na b 0.5\n", "a>b*0.5");
}

static void ambiguous_columns_are_refused_before_any_event(void **state)
{
    (void)state;
    expect("a b 1\nb c 0.5\n", "FAILED ...:1: ...fractional...--columns src,dst,weight...");
    expect("a b 3\nb c 1\nc a 2\n", "FAILED ...out of order...--columns src,dst,weight...");
    expect("a b 400\nb c 300\nc d 200\nd e 100\n", "FAILED ...--columns src,dst,weight...");
    expect("1700000000 1 2\n", "FAILED ...--columns time,src,dst...");
    expect("900 1 8\n900 2 7\n920 3 6\n940 4 5\n", "FAILED ...--columns time,src,dst...");
    expect("# c\n6,2,4,1289241911.7\n", "FAILED ...:2: ...4 columns...--columns src,dst,-,time...");
    expect("1 2 {'weight':1,'x':2}\n", "FAILED ...not a time...--columns src,dst ...");
    expect("add_edge 1 2\n", "FAILED ...--columns op,src,dst...");
}

static void headers_name_the_columns(void **state)
{
    (void)state;
    expect("Weight,TIME,node,dst,src,Op\n2,5,,b,a,\n,,c,,,add_node\n,9,,,,tick\n,,,,,\n,,,b,a,remove_edge\n",
           "a>b@5*2 | +c | tick@9 | -a>b");
    expect("op,src,dst\nremove_node,a\nremove_node,a,b\n", "-a | !remove_node needs an id in node...");
    expect("\xef\xbb\xbf\"Source\";\"Target\";Timestamp;note\r\na;b;1;x, y\r\n", "a>b@1");
    expect("from\tto\tweight\ttime\na b\tc\t\t4\n", "a b>c@4");
    expect(",,\n,source_id,target_id\n0,a,b\n", "a>b");
    expect("source,src,dst\nweb,a,b\n", "a>b");
    expect("u v t\na b 1\n", "a>b@1");
    expect("u v\n1 2\n2 3\n", "1>2 | 2>3");
    expect("src,dst\na,b\n\xef\xbb\xbfsrc,dst\nc,d\n", "a>b | c>d");
    expect("src,dst\n# a note, of sorts\n#tag,a\n", "#tag>a");
}

static void a_header_never_becomes_an_edge(void **state)
{
    (void)state;
    expect("user,item\n1,2\n", "FAILED ...'user,item' looks like a header...--columns src=NAME,dst=NAME...");
    expect("payer_id,payee_id\nann,bob\n", "FAILED ...looks like a header...");
    expect("payer,payee,time\nann,bob,1\n", "FAILED ...looks like a header...");
    expect("payer,payee,amount\nann,bob,1\n", "FAILED ...'payer,payee,amount' could be a header...");
    expect("source,from,to\na,b,c\n", "FAILED ...both 'source' and 'from'...");
    expect_with("src,dst", "user item\n1 2\n3 4\n", "FAILED ...looks like a header...");
    expect_with("dst,src", "source,target\na,b\n", "b>a");
}

static void a_first_row_of_words_in_csv_needs_columns(void **state)
{
    (void)state;
    expect("payer,payee\nann,bob\n", "FAILED ...'payer,payee'...src=NAME,dst=NAME...--columns src,dst ...");
    expect("Käufer;Ökonom\nann;bob\n", "FAILED ...a header or an edge...");
    expect("user1,user2\n", "FAILED ...a header or an edge...");
    expect_with("src=payer,dst=payee", "payer,payee\nann,bob\n", "ann>bob");
    expect_with("src,dst", "ann,bob\nbob,cy\n", "ann>bob | bob>cy");
    expect("ann bob\nbob\tcy\n", "ann>bob | bob>cy");
    expect("ann,bob,1700000000\n", "ann>bob@1700000000");
    expect("a@x.org,b@x.org\n", "a@x.org>b@x.org");
    expect("#src,dst\nann,bob\n#src,dst\nbob,cy\n", "ann>bob | bob>cy");
}

static void a_title_never_becomes_an_edge(void **state)
{
    (void)state;
    expect_lines("May payments\nExported 2024-06-01\n\nsrc,dst\na,b\n", "5:a>b");
    expect("Report,,,\n,,,\nDetails,,,Values\nsrc,dst,time,weight\na,b,1,2\n", "a>b@1*2");
    expect("Payments, May\nsource\ttarget\na\tb\n", "a>b");
    expect_with("src=payer,dst=payee", "May payments\npayer;payee\na;b\n", "a>b");
    expect_with("dst,src", "May payments\nsrc,dst\na,b\n", "b>a");
    expect("sep=|\nsrc|dst\na,b|c\n", "a,b>c");
    expect("// exported 2019-05-13\n{\"src\":1,\"dst\":2}\n", "1>2");

    /* What could be an edge is never dropped in silence. */
    expect("Payments, May\nsrc,dst\na,b\n", "!'Payments, May' could be a title or an edge... | a>b");
    expect("Karate club\nsource target\n1 2\n", "!'Karate club'... | 1>2");
    expect("1 2\nsrc,dst\na,b\n", "!'1 2'... | a>b");
    expect("tick,,,5\nop,src,dst,time\n,a,b\n", "!'tick,,,5'... | a>b");
    expect("My friends\n1,2\n", "!'My friends'... | 1>2");
    expect("My friends\n{\"src\":1,\"dst\":2}\n", "!'My friends'... | 1>2");
    expect_with("src,dst", "go to\nfrom to\n", "go>to | from>to");
}

static void a_row_is_not_lost_as_a_comment(void **state)
{
    (void)state;
    expect("#DIV/0!,2,1700000000\n2,3,1700000001\n", "!...a comment or an edge... | 2>3@1700000001");
    expect("1,2\n#N/A,3\n# note, this\n\"#x\",4\n", "1>2 | !'#N/A,3'... | #x>4");
    expect("#payer,payee\n1,2\n", "1>2");
    expect("#made by a, b\nsrc,dst\n1,2\n", "1>2");
    expect("1\t2\n#3\t4\n", "1>2");
}

static void a_decimal_comma_is_read_where_it_is_certain(void **state)
{
    (void)state;
    expect("src;dst;weight\na;b;3\nb;c;2,5\nc;d;1,250\nd;e;1.250\n",
           "a>b*3 | b>c*2.5 | c>d*1.25 | !weight '1.250' has a point...");
    expect("src;dst;weight\na;b;1,250\nb;c;0,250\n", "!weight '1,250' has a comma... | b>c*0.25");
    expect("src;dst;weight\na;b;1250,750\n", "a>b*1250.75");
    expect("src;dst;weight\na;b;1.5\nb;c;2,5\n", "a>b*1.5 | !weight '2,5' has a comma...");
    expect("src;dst;weight\na;b;1.250,75\nb;c;1,2,3\n",
           "!...has a comma... | !weight '1,2,3' has a comma...");
    expect("src,dst,weight\na,b,\"2,5\"\n", "!weight '2,5' has a comma...");
}

static void lines_may_end_in_a_carriage_return_alone(void **state)
{
    (void)state;
    expect_lines("# c\r1 2\r\r3 4\r", "2:1>2 | 4:3>4");
    expect("\"src\",\"dst\"\r\"a\",b\r", "a>b");
    expect("\"a\rb\" c\r\r\n\"d\re\" f\n", "a\rb>c | d\re>f");
}

#define MATRIX "%%MatrixMarket matrix coordinate "

static void matrix_market_files_are_read(void **state)
{
    (void)state;
    expect_lines(MATRIX "pattern symmetric\r\n% c\r\n3 3 2\r\n2 1\r\n3 2\r\n", "4:2>1 | 5:3>2");
    expect(MATRIX "REAL general\n 3  3  2\n1 2 2.5e-1\n2 3 -1\n", "1>2*0.25 | !...negative...");
    expect_with("weight=-", MATRIX "real general\n3 3 1\n2 3 -1\n", "2>3");
    expect(MATRIX "pattern general\n3 3 0\n", "");
    expect(MATRIX "pattern general\n3 3 3\n1 2\n", "1>2 | FAILED ...fewer entries...by 2");
    expect(MATRIX "pattern general\n3 3 0\n1 2\n", "1>2 | FAILED ...more entries...by 1");
    expect(MATRIX "pattern general\n1 2\n", "FAILED ...size line...");
    expect(MATRIX "pattern general\n2 3 1\n1 2\n", "FAILED ...bipartite...");
    expect_with("src,dst", MATRIX "pattern general\n2 3 1\n1 2\n", "1>2");
    expect(MATRIX "complex general\n1 1 0\n", "FAILED ...real, integer or pattern...");
    expect("%%MatrixMarket matrix array real general\n1 1\n5\n", "FAILED ...coordinate form...");
}

static void konect_files_are_read(void **state)
{
    (void)state;
    expect("% sym unweighted\n% 2 3 3\n1 2\n2 3 \n", "1>2 | 2>3");
    expect("% asym positive \n1\t2\t3\t9\n2 3 2\n", "1>2@9*3 | 2>3*2");
    expect("% sym dynamic\n1 2 +1 5\n1 2 -1 6\n", "1>2@5 | -1>2@6");
    expect_with("src,dst,-,time", "% sym dynamic\n1 2 +1 5\n1 2 -1 6\n", "1>2@5 | -1>2@6");
    expect("% sym posweighted\n1 2 -1\n", "!...negative...");
    expect("% asym signed\n1 2 -1\n", "FAILED ...signs or ratings...--columns weight=-...");
    expect_with("weight=-", "% asym signed\n1 2 -1 7\n", "1>2@7");
    expect_with("time=ts", "% sym positive\n1 2\n", "FAILED ...no names...");
    expect("% bip unweighted\n1 1\n", "FAILED ...bipartite...");
}

static void the_columns_option_overrides(void **state)
{
    (void)state;
    expect_with("src,dst,-,time", "6,2,-4,1289241911.72836,more\n", "6>2@1289241911.72836");
    expect_with("time,src,dst", "20 1 2\n", "1>2@20");
    expect_with("src,dst,weight,time", "1\t2\t\t7\n", "1>2@7");
    expect_with("src,dst,time", "1 2\n", "FAILED ...lists 3 columns...has 2");
    expect_with("src=Payer,dst=from,weight=-", "from,payer,weight,ts\nb,a,-1,3\n", "a>b@3");
    expect_with("src=a,dst=b,time=when", "a,b,t\n", "FAILED ...no column 'when'...'a,b,t'...");
    expect_with("src=p.id,dst=q", "{\"p\":{\"id\":1},\"q\":2}\n", "1>2");
    expect_with("time=tss", "{\"src\":1,\"dst\":2,\"ts\":3}\n", "1>2 | FAILED ...no event has 'tss'...");
    expect_with("src,dst", "[1,2]\n[3,4]\n", "1>2 | 3>4");
}

static void quoting_follows_rfc_4180(void **state)
{
    (void)state;
    expect_lines("src,dst\r\n\"a,\"\"b\"\"\",\" c \"\r\n\"x\r\n\n# y\",\"z\nz\"\r\n5\" disk,d",
                 "2:a,\"b\"> c  | 3:x\r\n\n# y>z\nz | 7:5\" disk>d");
    expect_lines(
        "src,dst\n\"a,b\nc,d\n\"e\",f\n\"g,h\ni,j\n",
        "2:!text follows a closing quote... | 3:c>d | 4:e>f | 5:!a quote is never closed... | 6:i>j");
}

static void bad_lines_keep_their_place(void **state)
{
    (void)state;
    expect_lines("a b\n\nc\nd e f\ng\xff h\ni j\n",
                 "1:a>b | 3:!...only one column | 4:!'d e f' has 3 columns... | 5:!...UTF-8... | 6:i>j");
    expect_lines("Payments\na b\n", "1:!...only one column | 2:a>b");
    expect_lines("Payments\nsrc,dst,time\na,b,1\n", "3:a>b@1");
    expect_lines("{\"src\":1,\"dst\":2}\n{\"src\":\n\nnull\n[{\"src\":3,\"dst\":4},{}]",
                 "1:1>2 | 2:!bad JSON... | 4:!expected a JSON object... | 5:3>4 | 5:!...src...");
    assert_matches(transcribe_file(BYTES("a b\nc\0d e\n"), (struct reading){0}), "a>b | !...NUL...");
}

static void other_formats_are_named(void **state)
{
    (void)state;
    expect("Creator \"someone\"\ngraph\n[\n", "FAILED ...GML...");
    expect("[\n {\"src\":1,\"dst\":2}\n]\n", "FAILED ...jq -c '.[]'");
    assert_matches(transcribe_file(BYTES("\377\376a\0 \0b\0"), (struct reading){0}), "FAILED ...UTF-16...");
    assert_matches(transcribe_file(BYTES("\0a\0 \0b"), (struct reading){0}), "FAILED ...UTF-16...");
}

static void sorting_is_stable_and_reports_faults_first(void **state)
{
    (void)state;
    const struct reading sorted = {.sort = true, .with_lines = true};
    assert_matches(
        transcribe_file(text_of("src,dst,time,weight\nz,z\na,b,3,2\nb,c\nc,d,-1\nd,e,x\ne,f,3\n"), sorted),
        "6:!time 'x'... | 2:z>z | 5:c>d@-1 | 3:a>b@3*2 | 4:b>c | 7:e>f@3");
    assert_matches(transcribe_file(text_of("a b 3\nb c 1\n"), sorted), "2:b>c@1 | 1:a>b@3");
    assert_matches(
        transcribe_file(
            text_of("src,dst,time\na,b,99999999999\nb,c,0.000002\nc,d,-99999999999\nd,e,0.000001\n"), sorted),
        "4:c>d@-99999999999 | 5:d>e@0.000001 | 3:b>c@0.000002 | 2:a>b@99999999999");
    assert_matches(transcribe_file(text_of(""), sorted), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edge_lists_are_read_however_they_are_spaced),
        cmocka_unit_test(a_third_column_is_a_time_when_it_looks_like_one),
        cmocka_unit_test(ambiguous_columns_are_refused_before_any_event),
        cmocka_unit_test(headers_name_the_columns),
        cmocka_unit_test(a_header_never_becomes_an_edge),
        cmocka_unit_test(a_first_row_of_words_in_csv_needs_columns),
        cmocka_unit_test(a_title_never_becomes_an_edge),
        cmocka_unit_test(a_row_is_not_lost_as_a_comment),
        cmocka_unit_test(a_decimal_comma_is_read_where_it_is_certain),
        cmocka_unit_test(lines_may_end_in_a_carriage_return_alone),
        cmocka_unit_test(matrix_market_files_are_read),
        cmocka_unit_test(konect_files_are_read),
        cmocka_unit_test(the_columns_option_overrides),
        cmocka_unit_test(quoting_follows_rfc_4180),
        cmocka_unit_test(bad_lines_keep_their_place),
        cmocka_unit_test(other_formats_are_named),
        cmocka_unit_test(sorting_is_stable_and_reports_faults_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
