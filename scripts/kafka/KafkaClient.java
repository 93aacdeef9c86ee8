import java.io.*;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.*;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.*;

/**
 * Kafka's own consumer and producer. Unlike the console tools, it carries any bytes and stops at the end of a topic, not
 * after a silence. A message is a line of fields, with bytes in hexadecimal and "-" for null.
 */
public class KafkaClient {
  public static void main(String[] args) throws Exception {
    if (args[0].equals("produce")) produce(args[1]);
    else consume(args[1], args[0].equals("consume-settled"), List.of(args).subList(2, args.length));
  }

  /** Reads lines of: codec, topic, partition, timestamp, key, value, and each header's name and value. */
  static void produce(String brokers) throws Exception {
    var producers = new HashMap<String, Producer<byte[], byte[]>>();
    var sent = new ArrayList<Future<RecordMetadata>>();
    for (String line : new BufferedReader(new InputStreamReader(System.in)).lines().toList()) {
      String[] fields = line.split(" ", -1);
      Integer partition = fields[2].equals("-") ? null : Integer.valueOf(fields[2]);
      Long timestamp = fields[3].equals("-") ? null : Long.valueOf(fields[3]);
      var record = new ProducerRecord<>(fields[1], partition, timestamp, bytes(fields[4]), bytes(fields[5]));
      for (int at = 6; at < fields.length; at += 2) {
        record.headers().add(new String(bytes(fields[at]), "UTF-8"), bytes(fields[at + 1]));
      }
      var producer = producers.computeIfAbsent(fields[0], codec -> new KafkaProducer<>(
          Map.of("bootstrap.servers", brokers, "compression.type", codec, "batch.size", 500_000, "linger.ms", 200),
          new ByteArraySerializer(), new ByteArraySerializer()));
      sent.add(producer.send(record));
    }
    for (var producer : producers.values()) producer.close();
    for (var answer : sent) answer.get();
  }

  /** Prints lines of: topic, partition, offset, timestamp, key, value, and each header's name and value. */
  static void consume(String brokers, boolean settled, List<String> topics) throws Exception {
    var out = new PrintStream(new BufferedOutputStream(System.out));
    var consumer = consumer(brokers, "read_committed");
    var partitions = new ArrayList<TopicPartition>();
    for (String topic : topics) {
      for (var info : consumer.partitionsFor(topic)) partitions.add(new TopicPartition(topic, info.partition()));
    }
    var ends = (settled ? consumer(brokers, "read_uncommitted") : consumer).endOffsets(partitions);
    consumer.assign(partitions);
    consumer.seekToBeginning(partitions);
    long progressed = System.currentTimeMillis();
    while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
      if (System.currentTimeMillis() - progressed > 40_000) throw new Error("A transaction was left open.");
      for (var record : consumer.poll(Duration.ofMillis(50))) {
        progressed = System.currentTimeMillis();
        out.print(record.topic() + " " + record.partition() + " " + record.offset() + " " + record.timestamp());
        out.print(" " + hex(record.key()) + " " + hex(record.value()));
        for (Header header : record.headers()) out.print(" " + hex(header.key().getBytes("UTF-8")) + " " + hex(header.value()));
        out.print("\n");
      }
    }
    out.flush();
    System.exit(0);
  }

  static Consumer<byte[], byte[]> consumer(String brokers, String isolation) {
    return new KafkaConsumer<>(Map.of("bootstrap.servers", brokers, "isolation.level", isolation),
        new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  static byte[] bytes(String hex) {
    return hex.equals("-") ? null : HexFormat.of().parseHex(hex);
  }

  static String hex(byte[] bytes) {
    return bytes == null ? "-" : HexFormat.of().formatHex(bytes);
  }
}
