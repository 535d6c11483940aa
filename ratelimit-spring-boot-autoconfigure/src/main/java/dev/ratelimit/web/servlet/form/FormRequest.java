package dev.ratelimit.web.servlet.form;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.springframework.util.MultiValueMap;
import org.springframework.util.StringUtils;

/**
 * A posted URL-encoded form. A server that is asked for any parameter consumes such a body, so this
 * reads the body itself when a field is needed, and then gives the application both the bytes and
 * the fields. Until then, every call goes to the server.
 */
final class FormRequest extends HttpServletRequestWrapper {

  private final ServletResponse response;
  private final FormLimits limits;
  private final boolean fieldMayBeCounted;
  private final ReentrantLock lock = new ReentrantLock();

  /** What the application reads; null until it asks, or the body is buffered. */
  private @Nullable ServletInputStream body;

  private @Nullable BufferedReader reader;

  /** Null unless the body is buffered. */
  private volatile @Nullable FormFields form;

  /**
   * As in a server, the body's fields are parameters unless the application has read the body
   * first.
   */
  private volatile boolean fieldsAskedFor;

  private volatile boolean bodyReadFirst;

  FormRequest(
      HttpServletRequest request,
      ServletResponse response,
      FormLimits limits,
      boolean fieldMayBeCounted) {
    super(request);
    this.response = response;
    this.limits = limits;
    this.fieldMayBeCounted = fieldMayBeCounted;
  }

  /** Returns the body's first field of that name, or null. */
  @Nullable String field(String name) {
    FormFields fields = buffer();
    String value = fields == null ? null : fields.values().getFirst(name);
    // If an earlier filter has asked for a parameter, the server has the fields. But while a part
    // of the body is unread, Jetty would consume it.
    return value == null && fields != null && fields.complete() ? super.getParameter(name) : value;
  }

  boolean isTooLarge() {
    FormFields fields = form;
    return fields != null && !fields.complete();
  }

  @Override
  public ServletInputStream getInputStream() throws IOException {
    lock.lock();
    try {
      bodyReadFirst |= !fieldsAskedFor;
      if (fieldMayBeCounted) {
        // An annotated method may ask for the field after its arguments have been read.
        buffer();
      }
      body = body != null ? body : super.getInputStream();
      return body;
    } finally {
      lock.unlock();
    }
  }

  @Override
  public BufferedReader getReader() throws IOException {
    reader =
        reader != null
            ? reader
            : new BufferedReader(new InputStreamReader(getInputStream(), encoding()));
    return reader;
  }

  @Override
  public @Nullable String getParameter(String name) {
    if (fieldsForApplication() == null) {
      return super.getParameter(name);
    }
    String[] values = getParameterValues(name);
    return values == null ? null : values[0];
  }

  @Override
  public String @Nullable [] getParameterValues(String name) {
    FormFields fields = fieldsForApplication();
    List<String> ofBody = fields == null ? null : valid(fields).get(name);
    String[] ofQuery = super.getParameterValues(name);
    // MockMvc, and a filter that caches the body, give the body's values too.
    boolean includesBodyValues =
        ofBody != null
            && ofQuery != null
            && ofQuery.length
                > FormFields.ofQuery(getQueryString()).getOrDefault(name, List.of()).size();
    return ofBody == null || includesBodyValues
        ? ofQuery
        : StringUtils.concatenateStringArrays(ofQuery, StringUtils.toStringArray(ofBody));
  }

  @Override
  public Enumeration<String> getParameterNames() {
    return fieldsForApplication() == null
        ? super.getParameterNames()
        : Collections.enumeration(getParameterMap().keySet());
  }

  @Override
  public Map<String, String[]> getParameterMap() {
    FormFields fields = fieldsForApplication();
    if (fields == null) {
      return super.getParameterMap();
    }
    Set<String> ofBody = valid(fields).keySet();
    Map<String, String[]> all = new LinkedHashMap<>(super.getParameterMap());
    ofBody.forEach(name -> all.put(name, getParameterValues(name)));
    return Collections.unmodifiableMap(all);
  }

  /** Passes this wrapper on. The server's own request no longer has the body. */
  @Override
  public AsyncContext startAsync() {
    return form == null ? super.startAsync() : startAsync(this, response);
  }

  private @Nullable FormFields fieldsForApplication() {
    fieldsAskedFor = true;
    return bodyReadFirst ? null : form;
  }

  /** Returns null if somebody else is reading the body. */
  private @Nullable FormFields buffer() {
    lock.lock();
    try {
      if (body == null) {
        Charset charset = Charset.forName(encoding());
        ServletInputStream sent = super.getInputStream();
        byte[] start = sent.readNBytes(limits.maxBytes() + 1);
        body = new ReplayedInputStream(start, sent);
        form =
            FormFields.parse(
                new String(start, charset),
                charset,
                start.length <= limits.maxBytes(),
                limits.maxFields());
      }
    } catch (IllegalStateException | IllegalArgumentException readerInUseOrUnknownCharset) {
      // The body is untouched, and the server decides what that means.
    } catch (IOException e) {
      throw InvalidFormException.malformed();
    } finally {
      lock.unlock();
    }
    return form;
  }

  private String encoding() {
    return requireNonNullElse(getCharacterEncoding(), ISO_8859_1.name());
  }

  private static MultiValueMap<String, String> valid(FormFields fields) {
    if (!fields.complete()) {
      throw InvalidFormException.tooLarge();
    } else if (fields.malformed()) {
      throw InvalidFormException.malformed();
    }
    return fields.values();
  }
}
