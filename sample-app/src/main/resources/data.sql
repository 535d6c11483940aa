insert into customer values
  ('bakery', 'bakery-demo-key', 'free', null, '2026-05-04'),
  ('cycles', 'cycles-demo-key', 'pro', '2000/min, 3/month soft, 10/month', '2026-03-17');
