package example.echo;

import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.Map;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;

/** Answers with what it received. */
@RestController
public class Echo {

  @PostMapping("/echo/bytes")
  byte[] bytes(HttpServletRequest request) throws IOException {
    return request.getInputStream().readAllBytes();
  }

  @PostMapping("/echo/parameters")
  String parameters(@RequestParam Map<String, String> parameters) {
    return parameters.toString();
  }

  @PostMapping("/echo/file")
  byte[] file(@RequestParam MultipartFile file) throws IOException {
    return file.getBytes();
  }
}
