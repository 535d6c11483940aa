package dev.ratelimit.server.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.ratelimit.server.envoy.proto.Code;
import dev.ratelimit.server.envoy.proto.Pair;
import dev.ratelimit.server.envoy.proto.RateLimitRequest;
import dev.ratelimit.server.envoy.proto.RateLimitServiceGrpc;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Writes HTTP/2 frames itself. h2load can send only one body, and so one key, and gRPC's own client
 * would take as much CPU as the server.
 */
final class GrpcClient implements Client {

  static final String METHOD =
      "/" + RateLimitServiceGrpc.getShouldRateLimitMethod().getFullMethodName();

  /** Every call has a deadline, as Envoy's do, but one that leaves each decision to Redis. */
  static final String TIMEOUT = "1S";

  private static final int DATA = 0;
  private static final int HEADERS = 1;
  private static final int SETTINGS = 4;
  private static final int PING = 6;
  private static final int WINDOW_UPDATE = 8;
  private static final int END_STREAM = 1;
  private static final int ACK = 1;
  private static final int END_HEADERS = 4;

  private static final List<String> FIELDS =
      List.of(
          ":method",
          "POST",
          ":scheme",
          "http",
          ":authority",
          "localhost",
          ":path",
          METHOD,
          "content-type",
          "application/grpc",
          "te",
          "trailers",
          "grpc-timeout",
          TIMEOUT);
  private static final List<byte[]> BODIES =
      IntStream.range(0, KEYS).mapToObj(GrpcClient::body).toList();

  private final Socket socket;
  private final DataInputStream in;
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private int stream = 1;

  GrpcClient(int port) throws IOException {
    this.socket = Client.connect(port);
    this.in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    out.writeBytes("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(UTF_8));
    frame(SETTINGS, 0, 0, new byte[0]);
    frame(WINDOW_UPDATE, 0, 0, ByteBuffer.allocate(4).putInt(2_000_000_000).array());
  }

  /** Returns a call's message, with gRPC's prefix. */
  static byte[] body(int key) {
    RateLimitRequest.Builder request = RateLimitRequest.newBuilder();
    request
        .addDescriptorsBuilder()
        .addEntries(Pair.newBuilder().setKey("policy").setValue(ByteString.copyFromUtf8("plan")))
        .addEntries(
            Pair.newBuilder().setKey("caller").setValue(ByteString.copyFromUtf8("caller-" + key)));
    byte[] message = request.build().toByteArray();
    return ByteBuffer.allocate(5 + message.length)
        .put((byte) 0)
        .putInt(message.length)
        .put(message)
        .array();
  }

  @Override
  public void ask(int count) throws IOException {
    for (int i = 0; i < count; i++, stream += 2) {
      frame(HEADERS, END_HEADERS, stream, headerBlock());
      frame(DATA, END_STREAM, stream, Client.any(BODIES));
    }
    out.writeTo(socket.getOutputStream());
    out.reset();
    int allowed = 0;
    for (int ended = 0; ended < count; ) {
      int lengthAndType = in.readInt();
      int type = lengthAndType & 0xff;
      int flags = in.readUnsignedByte();
      in.skipNBytes(4);
      byte[] payload = in.readNBytes(lengthAndType >>> 8);
      if (type == DATA && payload.length > 6 && payload[6] == Code.OK_VALUE) {
        allowed++;
      } else if (type == HEADERS && (flags & END_STREAM) != 0) {
        ended++;
      } else if ((type == SETTINGS || type == PING) && (flags & ACK) == 0) {
        frame(type, ACK, 0, type == PING ? payload : new byte[0]);
      }
    }
    if (allowed != count) {
      throw new IOException("The server allowed " + allowed + " of " + count + " calls");
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  /**
   * The first call puts the fields in HPACK's table, which starts at 62. Later calls name them by
   * index.
   */
  private byte[] headerBlock() {
    ByteArrayOutputStream block = new ByteArrayOutputStream();
    int count = FIELDS.size() / 2;
    for (int i = 0; i < count; i++) {
      if (stream > 1) {
        block.write(0x80 | (61 + count - i));
      } else {
        block.write(0x40);
        for (String text : FIELDS.subList(2 * i, 2 * i + 2)) {
          block.write(text.length());
          block.writeBytes(text.getBytes(UTF_8));
        }
      }
    }
    return block.toByteArray();
  }

  private void frame(int type, int flags, int id, byte[] payload) {
    out.writeBytes(
        ByteBuffer.allocate(9)
            .putInt((payload.length << 8) | type)
            .put((byte) flags)
            .putInt(id)
            .array());
    out.writeBytes(payload);
  }
}
