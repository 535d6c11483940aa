create table customer (
  id varchar(40) primary key,
  -- Demo keys. A real table would hold their digests.
  api_key varchar(80) not null unique,
  plan varchar(20) not null,
  -- Null for the plan's own limits.
  limits varchar(200),
  subscribed_at date not null
);
