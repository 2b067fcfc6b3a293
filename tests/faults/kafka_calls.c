/* Stand-ins for the steps of a Kafka transaction. */
#include "plan.h"

#include <librdkafka/rdkafka.h>
#include <stdlib.h>

static rd_kafka_error_t *cannot_fail(void)
{
    abort();
}

rd_kafka_error_t *rd_kafka_begin_transaction(rd_kafka_t *rk)
{
    INTERPOSE(rd_kafka_begin_transaction, cannot_fail(), rk);
}

rd_kafka_error_t *rd_kafka_send_offsets_to_transaction(rd_kafka_t *rk,
                                                       const rd_kafka_topic_partition_list_t *offsets,
                                                       const rd_kafka_consumer_group_metadata_t *cgmetadata,
                                                       int timeout_ms)
{
    INTERPOSE(rd_kafka_send_offsets_to_transaction, cannot_fail(), rk, offsets, cgmetadata, timeout_ms);
}

rd_kafka_error_t *rd_kafka_commit_transaction(rd_kafka_t *rk, int timeout_ms)
{
    INTERPOSE(rd_kafka_commit_transaction, REAL(rd_kafka_abort_transaction)(rk, timeout_ms), rk, timeout_ms);
}
