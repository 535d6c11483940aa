package example.redis;

import org.springframework.data.annotation.Id;
import org.springframework.data.redis.core.RedisHash;
import org.springframework.data.repository.CrudRepository;

interface Carts extends CrudRepository<Carts.Cart, String> {
  @RedisHash
  record Cart(@Id String id, String item) {}
}
